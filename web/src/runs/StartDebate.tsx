// A debate's own part of the form that starts a run.

import type { VNode } from "preact";
import type { DebateOptions, Opening, Participant } from "../api/types";
import { t } from "../i18n";
import { Field, type Fields } from "../ui/Form";
import { readAmount } from "../usage/BudgetFields";
import { MemberField, QuorumField } from "./StartFields";

const OPENINGS = ["in_turn", "sealed", "anonymous"] as const;

export function DebateFields({ bystanders }: { bystanders: Participant[] }): VNode {
  return (
    <>
      <div class="row">
        <QuorumField options={["unanimous", "majority", "first"]} wording={t.debateQuorum} />
        <Field label={t.opening}>
          {(props) => (
            <select {...props} name="opening">
              {OPENINGS.map((opening) => (
                <option key={opening} value={opening}>
                  {t.openingKind[opening]}
                </option>
              ))}
            </select>
          )}
        </Field>
      </div>
      <div class="row">
        <Field label={t.maxTurns}>
          {(props) => <input {...props} name="maxTurns" type="number" min={1} placeholder="10" />}
        </Field>
        <Field label={t.turnSeconds}>
          {(props) => <input {...props} name="turnSeconds" type="number" min={1} placeholder="60" />}
        </Field>
      </div>
      <MemberField name="reviewer" label={t.reviewer} hint={t.reviewerHint} members={bystanders} isOptional />
    </>
  );
}

export function readDebate(field: Fields): DebateOptions {
  return {
    max_turns: readAmount(field("maxTurns")) ?? undefined,
    turn_seconds: readAmount(field("turnSeconds")) ?? undefined,
    opening: field("opening") as Opening,
    reviewer: field("reviewer") || undefined,
  };
}
