// Messages that the server has not yet stored. They are saved in the browser first, so a lost link, a reload or a
// closed tab loses none, and each has a client_id, so sending one twice stores it once.

import { signal } from "@preact/signals";
import { ApiError } from "../api/http";
import { messages } from "../api/routes";
import type { Attachment, Message } from "../api/types";
import { explain } from "../i18n";
import { keysUnder, load, save } from "./storage";

const RETRY_MS = 3000;

export interface Unsent {
  clientId: string;
  roomId: string;
  threadId: string | null;
  content: string;
  attachments: Attachment[];
  /** By id, for readers that cannot look a room up. */
  roomNames: Record<string, string>;
  /** How far its author had read, which is what a vote in it is on. */
  seenSeq: number;
  /** Why the server refused it. It then waits for its author. */
  refusal?: string;
}

export class Outbox {
  readonly items = signal<Unsent[]>([]);
  /** The message that was last acknowledged. */
  readonly stored = signal<Message | null>(null);
  private isSending = false;
  private isClosed = false;
  private timer = 0;
  private readonly prefix: string;

  constructor(accountId: string) {
    // A key for each message, so that two tabs do not overwrite each other's.
    this.prefix = `unsent.${accountId}.`;
    const saved = keysUnder(this.prefix).sort();
    this.items.value = saved.flatMap((key) => load<Unsent | null>(key, null) ?? []);
  }

  add(message: Omit<Unsent, "clientId">): void {
    // The time comes first, so that the keys sort in the order of writing.
    this.put({ ...message, clientId: `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}` });
    this.flush();
  }

  retry(item: Unsent): void {
    this.put({ ...item, refusal: undefined });
    this.flush();
  }

  remove(clientId: string): void {
    save(this.prefix + clientId, null);
    this.items.value = this.items.peek().filter((item) => item.clientId !== clientId);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  /** Sends one at a time, which keeps their order. */
  flush(): void {
    const next = this.items.peek().find((item) => !item.refusal);
    if (!next || this.isSending || this.isClosed) return;
    clearTimeout(this.timer);
    this.isSending = true;
    void this.send(next).then((canGoOn) => {
      this.isSending = false;
      this.timer = window.setTimeout(() => this.flush(), canGoOn ? 0 : RETRY_MS);
    });
  }

  private async send(item: Unsent): Promise<boolean> {
    const { clientId: client_id, threadId: thread_root_id, content } = item;
    try {
      const attachments = item.attachments.map((file) => file.id);
      const metadata = Object.keys(item.roomNames).length > 0 ? { room_names: item.roomNames } : null;
      this.stored.value = await messages.post(item.roomId, {
        content,
        client_id,
        seen_seq: item.seenSeq,
        thread_root_id,
        attachments,
        metadata,
      });
      this.remove(client_id);
    } catch (error) {
      if (error instanceof ApiError && (error.isTransient || error.code === "unauthenticated")) return false;
      this.put({ ...item, refusal: explain(error) });
    }
    return true;
  }

  private put(item: Unsent): void {
    save(this.prefix + item.clientId, item);
    const items = this.items.peek();
    const place = items.findIndex((other) => other.clientId === item.clientId);
    this.items.value = place < 0 ? [...items, item] : items.with(place, item);
  }
}
