import { X } from "lucide";
import type { VNode } from "preact";
import { Composer } from "../chat/Composer";
import { MessageList } from "../chat/MessageList";
import { t } from "../i18n";
import type { LiveRoom } from "../state/room";
import { go } from "../state/route";
import type { Timeline } from "../state/timeline";
import { IconButton } from "../ui/Icon";

export function Thread({ live, timeline }: { live: LiveRoom; timeline: Timeline }): VNode {
  const close = (): void => {
    go({ room: live.id });
    document.querySelector<HTMLElement>("main .scroller")?.focus();
  };
  return (
    <aside class="panel thread" aria-label={t.thread}>
      <header class="bar">
        <h2>{t.thread}</h2>
        <IconButton of={X} label={t.closeThread} onClick={close} />
      </header>
      <MessageList live={live} timeline={timeline} />
      {live.canPost.value && <Composer live={live} timeline={timeline} placeholder={t.replyInThread} />}
    </aside>
  );
}
