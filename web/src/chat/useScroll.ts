// Keeps a list where its reader put it while pages come and go above and below, and at the end while they follow.

import type { RefObject } from "preact";
import { useCallback, useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Timeline } from "../state/timeline";

/** The next page is asked for this far before it is needed. */
const LOAD_AHEAD_PX = 1200;
const AT_END_PX = 40;

interface Scroll {
  scroller: RefObject<HTMLDivElement | null>;
  onScroll(): void;
  /** Puts a message in the middle of the view, and holds it there. */
  center(seq: number): void;
}

export function useScroll(timeline: Timeline): Scroll {
  const scroller = useRef<HTMLDivElement>(null);
  /** A message in view and its distance from the top of the content, and the scroll position as last seen. */
  const place = useRef<{ anchor?: HTMLElement; anchorTop: number; top: number }>({ anchorTop: 0, top: 0 });

  const note = useCallback(
    (element: HTMLElement) => {
      const { scrollTop: top, scrollHeight, clientHeight } = element;
      const rows = [...element.querySelectorAll<HTMLElement>("[data-seq]")];
      const anchor = rows.find((row) => row.offsetTop >= top) ?? rows.at(-1);
      place.current = { anchor, anchorTop: anchor?.offsetTop ?? 0, top };
      if (top < LOAD_AHEAD_PX) void timeline.extend("older");
      if (scrollHeight - top - clientHeight < LOAD_AHEAD_PX) void timeline.extend("newer");
    },
    [timeline],
  );

  const settle = useCallback(() => {
    const [element, { anchor, anchorTop }] = [scroller.current, place.current];
    if (!element) return;
    // The reader may have scrolled since the last event. At the very end, it may instead be the content that shrank.
    const isAtLimit = element.scrollHeight - element.scrollTop - element.clientHeight < 1;
    const top = isAtLimit ? place.current.top : element.scrollTop;
    if (top < place.current.top - AT_END_PX) timeline.following.value = false;
    if (timeline.following.peek()) element.scrollTop = element.scrollHeight;
    else if (anchor?.isConnected && anchor.offsetTop !== anchorTop)
      element.scrollTop = top + anchor.offsetTop - anchorTop;
    note(element);
  }, [timeline, note]);

  useLayoutEffect(settle);
  useEffect(() => {
    const [observer, element] = [new ResizeObserver(settle), scroller.current];
    for (const watched of element ? [element, ...element.children] : []) observer.observe(watched);
    return () => observer.disconnect();
  }, [settle]);

  const follow = (element: HTMLElement): void => {
    const isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < AT_END_PX;
    // Content that grows moves the end away too, but only the reader scrolls up.
    if (isAtEnd) timeline.following.value = !timeline.hasNewer.peek();
    else if (element.scrollTop < place.current.top) timeline.following.value = false;
    note(element);
  };
  return {
    scroller,
    onScroll: () => scroller.current && follow(scroller.current),
    center(seq) {
      const [element, row] = [scroller.current, scroller.current?.querySelector<HTMLElement>(`[data-seq="${seq}"]`)];
      if (!element) return;
      if (row) element.scrollTop = row.offsetTop - Math.max(0, (element.clientHeight - row.offsetHeight) / 2);
      row?.focus({ preventScroll: true });
      follow(element);
    },
  };
}
