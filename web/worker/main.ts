// The service worker. It shows inbox items as notifications, whether a push brought them or an open tab did. It caches
// nothing, and imports only types, so that it stays one file.

import type { InboxItem, InboxKind } from "../src/api/types";
import type { WorkerRequest } from "../src/api/worker";

declare const self: ServiceWorkerGlobalScope;

type Wording = Partial<Record<InboxKind, string>>;

const ENGLISH: Wording = {
  vote: "A run waits for you",
  approval: "An agent waits for you",
  pause: "The agents are paused",
  task: "A task for you",
  failure: "No answer came",
};
const KOREAN: Wording = {
  vote: "실행이 나를 기다립니다",
  approval: "에이전트가 나를 기다립니다",
  pause: "에이전트가 일시 중지되었습니다",
  task: "내게 맡겨진 작업",
  failure: "답변이 오지 않았습니다",
};
const wording = new URLSearchParams(self.location.search).get("language") === "ko" ? KOREAN : ENGLISH;

function show(item: InboxItem): Promise<void> {
  const place = new URLSearchParams({ room: item.room_id, at: String(item.first_seq) });
  if (item.thread_root_id) place.set("thread", item.thread_root_id);
  const heading = wording[item.kind];
  return self.registration.showNotification(`${heading ?? item.sender_name} · ${item.room_name}`, {
    body: item.text,
    icon: "icon.png",
    // A push and several tabs may each bring the same item.
    tag: item.id,
    data: heading ? "#page=inbox" : `#${place}`,
  });
}

async function closeAllBut(ids: string[]): Promise<void> {
  for (const shown of await self.registration.getNotifications()) {
    if (!ids.includes(shown.tag)) shown.close();
  }
}

// Chromium forgets a notification that is on its way to the screen when the shown ones are listed. It can then be
// neither opened nor closed, so listing and showing take turns.
function handle(request: WorkerRequest): Promise<unknown> {
  return navigator.locks.request("notifications", () =>
    "show" in request ? show(request.show) : closeAllBut(request.keep),
  );
}

async function open(fragment: string): Promise<void> {
  const [tab] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (tab) {
    tab.postMessage(fragment);
    await tab.focus();
  } else {
    await self.clients.openWindow(self.registration.scope + fragment);
  }
}

self.addEventListener("install", () => void self.skipWaiting());
self.addEventListener("push", (event) => event.waitUntil(handle({ show: event.data?.json() })));
self.addEventListener("message", (event) => event.waitUntil(handle(event.data)));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});
