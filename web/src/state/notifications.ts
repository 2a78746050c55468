// Notifications for inbox items. The service worker shows them: for an open tab, or for a push when there is none.

import { effect, signal } from "@preact/signals";
import { inbox } from "../api/routes";
import type { InboxItem } from "../api/types";
import type { WorkerRequest } from "../api/worker";
import { language } from "./preferences";

/** Browsers offer service workers only over HTTPS or on the server's own computer. */
const workers = "serviceWorker" in navigator ? navigator.serviceWorker : null;

export const permission = signal<NotificationPermission | "unsupported">(
  workers && "Notification" in window ? Notification.permission : "unsupported",
);
/** Whether notifications also come with no tab open. */
export const isPushed = signal(false);

// A worker cannot read the page's storage, so its address carries the language.
effect(() => void workers?.register(`worker.js?language=${language.value}`).catch(() => {}));
workers?.addEventListener("message", ({ data }: MessageEvent<string>) => {
  location.hash = data;
});
workers?.startMessages();

export async function askPermission(): Promise<void> {
  permission.value = await Notification.requestPermission();
}

/** Gives the server this browser's subscription, which it keeps for as long as the sign-in lasts. */
export async function subscribe(): Promise<void> {
  isPushed.value = false;
  if (!workers || permission.peek() !== "granted") return;
  const { pushManager } = await workers.ready;
  const options = { userVisibleOnly: true, applicationServerKey: (await inbox.pushKey()).public_key };
  const subscription = await pushManager.subscribe(options).catch(async () => {
    // One for the key of an earlier installation at this address stands in the way.
    await (await pushManager.getSubscription())?.unsubscribe();
    return pushManager.subscribe(options);
  });
  await inbox.subscribe(subscription.toJSON());
  isPushed.value = true;
}

export async function unsubscribe(): Promise<void> {
  void closeAllBut([]);
  const registration = await workers?.getRegistration();
  await (await registration?.pushManager?.getSubscription())?.unsubscribe();
}

export function notify(item: InboxItem): Promise<void> {
  return askWorker({ show: item });
}

export function closeAllBut(open: InboxItem[]): Promise<void> {
  return askWorker({ keep: open.map(({ id }) => id) });
}

async function askWorker(request: WorkerRequest): Promise<void> {
  if (permission.peek() === "granted") (await workers?.ready)?.active?.postMessage(request);
}
