// The ways to answer a checkpoint of an analysis, other than to approve.

import type { VNode } from "preact";
import type { Run } from "../api/types";
import { t } from "../i18n";
import { WriteAct } from "./WriteAct";

export function CheckpointActs({ run, seq }: { run: Run; seq: number }): VNode {
  const acts = [
    ["override", t.setParameters, t.parameters, t.parametersHint],
    ["send_back", t.sendBack, t.reason, t.sendBackHint],
    ["reject", t.reject, t.reason, t.rejectHint],
  ] as const;
  return (
    <>
      {acts.map(([kind, title, label, hint]) => (
        <WriteAct key={kind} run={run} act={{ kind, seen_seq: seq }} title={title} label={label} hint={hint} />
      ))}
    </>
  );
}
