import { SearchX, X } from "lucide";
import type { VNode } from "preact";
import { Composer } from "../chat/Composer";
import { MessageList } from "../chat/MessageList";
import { t } from "../i18n";
import type { LiveRoom } from "../state/room";
import { go } from "../state/route";
import type { Timeline } from "../state/timeline";
import { isComposing } from "../ui/browser";
import { IconButton } from "../ui/Icon";
import { Empty } from "../ui/States";

export function Thread({ live, timeline }: { live: LiveRoom; timeline: Timeline }): VNode {
  const close = (): void => {
    go({ room: live.id });
    document.querySelector<HTMLElement>("main .scroller")?.focus();
  };
  return (
    <aside
      class="panel thread"
      aria-label={t.thread}
      onKeyDown={(event) => event.key === "Escape" && !event.defaultPrevented && !isComposing(event) && close()}
    >
      <header class="bar">
        <h2>{t.thread}</h2>
        <IconButton of={X} label={t.closeThread} onClick={close} />
      </header>
      <MessageList live={live} timeline={timeline} empty={<Empty icon={SearchX} title={t.noThread} />} />
      {live.canPost.value && <Composer live={live} timeline={timeline} placeholder={t.replyInThread} />}
    </aside>
  );
}
