import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { runs } from "../api/routes";
import type { Quorum } from "../api/types";
import { t } from "../i18n";
import { closeDialog } from "../state/overlay";
import type { LiveRoom } from "../state/room";
import { useSession } from "../state/session";
import { Dialog } from "../ui/Dialog";
import { Choice, Field, type Fields, Form } from "../ui/Form";
import { readAmount } from "../usage/BudgetFields";

const KINDS = ["gate", "phases"] as const;

export function StartRun({ live }: { live: LiveRoom }): VNode {
  const [{ me }, [kind, setKind]] = [useSession(), useState<(typeof KINDS)[number]>("gate")];
  const [clientId] = useState(() => `run-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`);
  const candidates = live.members.value.filter(
    (member) => member.role !== "observer" && (member.callers?.includes(me.id) ?? true),
  );
  const submit = async (field: Fields): Promise<void> => {
    const [voters, minutes] = [
      candidates.map(({ id }) => id).filter((id) => field(id) !== ""),
      readAmount(field("minutes")),
    ];
    // To the server, no voters means every agent.
    if (voters.length === 0) throw new Error(t.chooseVoters);
    await runs.start(live.id, {
      kind,
      task: field("task"),
      voters,
      quorum: field("quorum") as Quorum,
      last_word: field("lastWord") || null,
      deadline_seconds: minutes && minutes * 60,
      budget: { tokens: readAmount(field("tokens")), cost: readAmount(field("cost")), period: "total" },
      client_id: clientId,
    });
    closeDialog();
  };
  return (
    <Dialog title={t.startRun}>
      <Form label={t.start} submit={submit}>
        <Choice
          label={t.startRun}
          value={kind}
          options={KINDS.map((option) => [option, t.runKind[option]])}
          onChange={setKind}
        />
        <Field label={t.task} hint={t.runKindHint[kind]}>
          {(props) => <textarea {...props} name="task" rows={3} required />}
        </Field>
        <fieldset class="checks">
          <legend>{t.voters}</legend>
          {candidates.map((member) => (
            <label key={member.id}>
              <input type="checkbox" name={member.id} defaultChecked={member.kind === "agent"} />
              {member.display_name}
            </label>
          ))}
        </fieldset>
        <div class="row">
          <Field label={t.needs}>
            {(props) => (
              <select {...props} name="quorum">
                <option value="unanimous">{t.quorum.unanimous}</option>
                <option value="majority">{t.quorum.majority}</option>
              </select>
            )}
          </Field>
          <Field label={t.lastWord}>
            {(props) => (
              <select {...props} name="lastWord">
                <option value="">{t.nobody}</option>
                {candidates
                  .filter((member) => member.kind === "user")
                  .map((person) => (
                    <option key={person.id} value={person.id}>
                      {person.display_name}
                    </option>
                  ))}
              </select>
            )}
          </Field>
        </div>
        <fieldset class="budget">
          <legend>{t.optional(t.limits)}</legend>
          <Field label={t.minutes}>{(props) => <input {...props} name="minutes" type="number" min={1} />}</Field>
          <Field label={t.tokens}>{(props) => <input {...props} name="tokens" type="number" min={1} />}</Field>
          <Field label={t.dollars}>
            {(props) => <input {...props} name="cost" type="number" min={0} step="any" />}
          </Field>
          <small>{t.limitsHint}</small>
        </fieldset>
      </Form>
    </Dialog>
  );
}
