// Browser notifications for mentions.

import { signal } from "@preact/signals";
import type { Message, Room } from "../api/types";
import { preview } from "../teams/wording";
import { go, route } from "./route";

const PREVIEW_CHARACTERS = 200;

/** Browsers offer notifications only over HTTPS or on the server's own computer. */
export const permission = signal<NotificationPermission | "unsupported">(
  "Notification" in window && isSecureContext ? Notification.permission : "unsupported",
);

export async function askPermission(): Promise<void> {
  permission.value = await Notification.requestPermission();
}

export function notifyOfMention(room: Room, message: Message): void {
  const isInSight = document.hasFocus() && route.peek().room === room.id && !message.root_message_id;
  if (permission.peek() !== "granted" || isInSight) return;
  try {
    // The tag keeps several tabs from each showing one.
    const options = { body: preview(message, room).slice(0, PREVIEW_CHARACTERS), tag: message.id };
    new Notification(`${message.sender_name} · ${room.name}`, options).onclick = () => {
      focus();
      go({ room: room.id, at: message.seq, thread: message.root_message_id ?? undefined });
    };
  } catch {
    // Mobile browsers allow only a service worker to notify.
    permission.value = "unsupported";
  }
}
