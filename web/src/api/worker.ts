import type { InboxItem } from "./types";

/** What a tab asks of the service worker: to show an item, or to close the notifications of all but these items. */
export type WorkerRequest = { show: InboxItem } | { keep: string[] };
