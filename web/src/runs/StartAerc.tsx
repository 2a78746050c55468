// An analysis's own part of the form that starts a run.

import type { VNode } from "preact";
import type { AercOptions, Participant } from "../api/types";
import { t } from "../i18n";
import { Field, type Fields } from "../ui/Form";
import { readAmount } from "../usage/BudgetFields";
import { MemberField } from "./StartFields";

const CHECKPOINTS = [
  ["after_plan", "ANALYZE"],
  ["after_do", "EXECUTE"],
  ["after_check", "REVIEW"],
  ["after_act", "CONVERGE"],
] as const;

export function AercFields({ analysts }: { analysts: Participant[] }): VNode {
  return (
    <>
      <div class="row">
        <MemberField name="lead" label={t.coordinator} hint={t.coordinatorHint} members={analysts} />
        <Field label={t.maxRounds} hint={t.maxRoundsHint}>
          {(props) => <input {...props} name="maxRounds" type="number" min={1} max={4} placeholder="4" />}
        </Field>
      </div>
      <Field label={t.optional(t.creed)} hint={t.creedHint}>
        {(props) => <textarea {...props} name="creed" rows={2} />}
      </Field>
      <fieldset class="checks">
        <legend>{t.askMeAfter}</legend>
        {CHECKPOINTS.map(([name, phase]) => (
          <label key={name}>
            <input type="checkbox" name={name} />
            {t.phase[phase]}
          </label>
        ))}
      </fieldset>
    </>
  );
}

export function readAerc(field: Fields): Partial<AercOptions> {
  return {
    max_rounds: readAmount(field("maxRounds")),
    creed: field("creed"),
    human_gate_phases: CHECKPOINTS.map(([name]) => name).filter((name) => field(name) !== ""),
  };
}
