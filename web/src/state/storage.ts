// Values that outlive the page and are shared by its tabs. Where the browser refuses to store, they last as long as
// the page does.

import { type Signal, signal } from "@preact/signals";

const PREFIX = "pergola.";

export function load<T>(key: string, fallback: T): T {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/** `null` removes the value. */
export function save(key: string, value: unknown): void {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // The value is still in memory.
  }
}

export function keysUnder(prefix: string): string[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + prefix));
    return keys.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

export function stored<T>(key: string, fallback: T): Signal<T> {
  const value = signal(load(key, fallback));
  value.subscribe((current) => save(key, current === fallback ? null : current));
  addEventListener("storage", (event) => {
    if (event.key === PREFIX + key) value.value = load(key, fallback);
  });
  return value;
}
