// What the @ and # pickers offer.

import type { Participant, Room } from "../api/types";

const MOST = 8;

export interface Suggestion {
  /** With its sign. */
  text: string;
  member?: Participant;
  room?: Room;
}

export interface Offer {
  /** Where in the text the sign stands. */
  start: number;
  options: Suggestion[];
}

const fold = (text: string): string => text.normalize("NFD").toLowerCase();

/** `before` is the text up to the caret. A name may hold spaces, so the sign may be several words back. */
export function suggest(before: string, members: Participant[], rooms: Room[]): Offer | null {
  const match = /(?<![A-Za-z0-9_`\\&/])([@#])([^@#\n]{0,64})$/.exec(before.slice(-80));
  if (!match) return null;
  const [whole, sign, typed = ""] = match;
  const agentsFirst = members.toSorted((a, b) => Number(b.kind === "agent") - Number(a.kind === "agent"));
  const all: Suggestion[] =
    sign === "@"
      ? [...agentsFirst.map((member) => ({ text: `@${member.display_name}`, member })), { text: "@everyone" }]
      : rooms.map((room) => ({ text: `#${room.name}`, room }));
  const options = all.filter(({ text }) => fold(text).startsWith(fold(sign + typed)));
  // What was typed in full comes first, so that Enter after `@qa` does not make it `@qa-lead`.
  options.sort((a, b) => Number(fold(b.text) === fold(whole)) - Number(fold(a.text) === fold(whole)));
  return options.length > 0 ? { start: before.length - whole.length, options: options.slice(0, MOST) } : null;
}

/** Writes each picked room as its token, which stays right if the room is renamed. */
export function withRoomTokens(text: string, picked: Record<string, string>): string {
  const longestFirst = Object.entries(picked).sort(([a], [b]) => b.length - a.length);
  return longestFirst.reduce((written, [label, id]) => {
    const pattern = new RegExp(`(?<!<)${label.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}(?![\\w-])`, "g");
    return written.replace(pattern, `<#room:${id}>`);
  }, text);
}
