import type { VNode } from "preact";

const TONES = 6;

/** A person is a circle and an agent a square, in a colour that follows from the name. */
export function Avatar({ name, isAgent, online }: { name: string; isAgent: boolean; online?: boolean }): VNode {
  const characters = Array.from(name);
  const tone = characters.reduce((sum, character) => (sum * 10 + (character.codePointAt(0) ?? 0)) % 9973, 0) % TONES;
  return (
    <span class={`avatar tone-${tone} ${isAgent ? "agent" : ""}`} data-online={online} aria-hidden="true">
      {characters[0]?.toUpperCase()}
    </span>
  );
}
