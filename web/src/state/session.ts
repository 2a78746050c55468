// A signed-in person: their rooms with unread counts, kept current by the account socket.

import { computed, type Signal, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Link } from "../api/link";
import { auth } from "../api/routes";
import type { Account, Project, Room, RoomList, RoomSummary } from "../api/types";
import { notifyOfMention } from "./notifications";
import { Outbox } from "./outbox";
import { stored } from "./storage";

interface ThreadMention {
  thread: string;
  seq: number;
  sender: string;
  isSeen?: boolean;
}

export class Session {
  /** `null` until the first list has come. */
  readonly rooms = signal<RoomSummary[] | null>(null);
  readonly projects = signal<Project[]>([]);
  /** The room whose end is in sight. What arrives there is read at once, so it shows no count. */
  readonly reading = signal<string | null>(null);
  readonly mentions = computed(() => this.rooms.value?.reduce((sum, summary) => sum + summary.mentions, 0) ?? 0);
  readonly outbox: Outbox;
  readonly link: Link;
  /** By room, the latest mention in a thread. Reading the room does not show it, so it is pointed to until seen. */
  readonly threadMentions: Signal<Record<string, ThreadMention>>;

  constructor(readonly me: Account) {
    this.outbox = new Outbox(me.id);
    this.threadMentions = stored(`threadMentions.${me.id}`, {});
    this.link = new Link("ws/account", {
      query: () => ({}),
      receive: (frame) => frame.type === "rooms" && this.update(frame),
      // A token that is no longer good signs the app out.
      dropped: () => void auth.me().catch(() => {}),
    });
  }

  get isGuest(): boolean {
    return this.me.kind === "guest";
  }

  summary(roomId: string | undefined): RoomSummary | undefined {
    return this.rooms.value?.find(({ room }) => room.id === roomId);
  }

  /** The rooms that can be asked from this one. */
  askable(from: string): Room[] {
    const rooms = (this.rooms.value ?? []).map(({ room }) => room);
    return rooms.filter((room) => room.id !== from && !room.is_dm && !room.archived_at);
  }

  /** Drops a room that this person has just left or deleted, ahead of the server's next list. */
  forget(roomId: string): void {
    this.rooms.value = this.rooms.peek()?.filter(({ room }) => room.id !== roomId) ?? null;
  }

  noteThreadMention(roomId: string, mention: ThreadMention): void {
    this.threadMentions.value = { ...this.threadMentions.peek(), [roomId]: mention };
  }

  close(): void {
    this.link.close();
    this.outbox.close();
  }

  private update({ rooms, projects }: RoomList): void {
    for (const { room, last_mention } of this.rooms.peek() ? rooms : []) {
      const known = this.summary(room.id)?.last_seq ?? 0;
      if (last_mention && last_mention.seq > known) notifyOfMention(room, last_mention);
    }
    for (const { room, last_mention: message } of rooms) {
      if (!message?.root_message_id || message.seq <= (this.threadMentions.peek()[room.id]?.seq ?? 0)) continue;
      this.noteThreadMention(room.id, {
        thread: message.root_message_id,
        seq: message.seq,
        sender: message.sender_name,
      });
    }
    this.rooms.value = rooms;
    this.projects.value = projects;
    this.outbox.flush();
  }
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("nobody is signed in");
  return session;
}
