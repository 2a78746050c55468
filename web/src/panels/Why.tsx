// What each agent did with one message, and why.

import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { turns } from "../api/routes";
import type { Message, Participant, Turn } from "../api/types";
import { RetryButton } from "../chat/TurnNotes";
import { t } from "../i18n";
import type { LiveRoom } from "../state/room";
import { preview } from "../teams/wording";
import { Avatar } from "../ui/Avatar";
import { Dialog } from "../ui/Dialog";
import { useLoad } from "../ui/hooks";
import { When } from "../ui/States";

export function Why({ live, message }: { live: LiveRoom; message: Message }): VNode {
  const loaded = useLoad(() => turns.list(live.id, { seq: message.seq }));
  const { reload } = loaded;
  useEffect(
    () => live.turns.latest.subscribe((turn) => turn?.seq === message.seq && reload()),
    [live, message, reload],
  );

  const undecided = (agent: Participant): string => {
    if (agent.id === message.participant_id) return t.rule.own_message;
    if (message.seq >= (live.heldFrom.value ?? Number.POSITIVE_INFINITY)) return t.heldNow;
    return agent.online ? t.noDecision : t.noDecisionOffline;
  };
  const row = (agent: Participant, turn: Turn | undefined): VNode => (
    <li key={agent.id} class="person">
      <Avatar name={agent.display_name} isAgent online={agent.online} />
      <div class="about">
        <span>
          <b class="name">{agent.display_name}</b>
          {turn && <span class={`badge policy-${turn.policy}`}>{turn.policy}</span>}
          {turn?.state && <small>{t.state[turn.state]}</small>}
        </span>
        <span>{turn ? `${t.policy[turn.policy]} ${t.rule[turn.rule]}` : undecided(agent)}</span>
        {turn?.detail && <small>{turn.detail}</small>}
      </div>
      {turn && <RetryButton live={live} turn={turn} />}
    </li>
  );
  return (
    <Dialog title={t.why}>
      <blockquote class="excerpt">
        <b>{message.sender_name}</b> {preview(message, live.room.value).slice(0, 300)}
      </blockquote>
      {live.agents.value.length === 0 && <p class="muted">{t.noAgentsHere}</p>}
      <When loaded={loaded}>
        {(all) => (
          <ul class="people why">
            {live.agents.value.map((agent) =>
              row(
                agent,
                all.find((turn) => turn.participant_id === agent.id),
              ),
            )}
          </ul>
        )}
      </When>
    </Dialog>
  );
}
