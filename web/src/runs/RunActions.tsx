// What a person can do in a run. A vote names the version that was on the screen when it was begun.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { runs } from "../api/routes";
import type { ActKind, Run } from "../api/types";
import { t } from "../i18n";
import type { LiveRoom } from "../state/room";
import { useSession } from "../state/session";
import { confirmFirst } from "../ui/Dialog";
import { useAction } from "../ui/hooks";
import { Failure } from "../ui/States";
import { CheckpointActs } from "./Checkpoint";
import { WriteAct } from "./WriteAct";

/** A press that comes sooner after a new version or checkpoint was meant for the one before. */
const READING_MS = 1000;

export function RunActions({ live, run }: { live: LiveRoom; run: Run }): VNode {
  const [session, action, version] = [useSession(), useAction(), run.proposal?.version];
  const checkpoint = run.assignments.find(({ member, step }) => member === live.myId.value && step === "checkpoint");
  const shown = checkpoint?.seq ?? version;
  const [read, setRead] = useState(shown);
  useEffect(() => {
    const timer = setTimeout(() => setRead(shown), READING_MS);
    return () => clearTimeout(timer);
  }, [shown]);

  const me = run.members.find((member) => member.id === live.myId.value && !member.has_left);
  const [decides, isExploring] = [!!run.gate_thread && (me?.is_voter || me?.has_last_word), run.phase === "P1_EXPLORE"];
  const mayVote = decides && version !== undefined;
  const mayPropose =
    run.gate_thread &&
    !isExploring &&
    (decides || run.started_by === live.myId.value) &&
    (run.proposal?.by ?? !run.proposal);
  const write = (kind: ActKind, title: string, label: string): VNode => (
    <WriteAct run={run} act={{ kind, version }} title={title} label={label} />
  );
  const assent = (kind: ActKind, title: string): VNode => (
    <button
      type="button"
      class="button primary"
      disabled={read !== shown}
      onClick={() => action.run(() => runs.act(run, { kind, version, seen_seq: checkpoint?.seq }))}
    >
      {title}
    </button>
  );
  return (
    <footer>
      {checkpoint && (
        <p class="asked" role="alert">
          {t.yourCheckpoint(t.phase[run.phase])}
        </p>
      )}
      <Failure error={action.error} />
      <div class="actions">
        {!session.isGuest && (
          <button
            type="button"
            class="button apart"
            onClick={() => confirmFirst(t.stopRun, t.stopRunText, () => runs.act(run, { kind: "stop" }))}
          >
            {t.stopRun}
          </button>
        )}
        {write("note", t.addNote, t.noteLabel)}
        {mayPropose && write("propose", t.propose, t.proposal)}
        {mayVote && run.phase === "P4_REVIEW" && write("send_back", t.sendBack, t.reason)}
        {mayVote && me?.approves !== false && write("reject", t.reject, t.reason)}
        {mayVote && !me?.approves && assent("approve", t.approve)}
        {isExploring && me?.is_voter && !me.approves && assent("ready", t.ready)}
        {checkpoint && <CheckpointActs run={run} seq={checkpoint.seq} />}
        {checkpoint && assent("approve", t.approve)}
      </div>
    </footer>
  );
}
