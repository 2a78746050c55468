// Who may address an agent, as part of a form.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Callers } from "../api/types";
import { t } from "../i18n";
import { Field, type Fields } from "../ui/Form";

export interface Candidate {
  id: string;
  name: string;
}

export function readCallers(field: Fields, candidates: Candidate[]): Callers {
  const anyone = field("callers") === "anyone";
  return { anyone, only: candidates.map(({ id }) => id).filter((id) => field(`caller ${id}`) !== "") };
}

export function CallerFields({ callers, candidates }: { callers: string[] | null; candidates: Candidate[] }): VNode {
  const [mode, setMode] = useState(callers ? "only" : "anyone");
  return (
    <>
      <Field label={t.callers} hint={t.callersHint}>
        {(props) => (
          <select {...props} name="callers" value={mode} onChange={(event) => setMode(event.currentTarget.value)}>
            <option value="anyone">{t.callersAnyone}</option>
            <option value="only">{t.callersOnly}</option>
          </select>
        )}
      </Field>
      {mode === "only" && (
        <fieldset class="checks" aria-label={t.callersOnly}>
          {candidates.map(({ id, name }) => (
            <label key={id}>
              <input type="checkbox" name={`caller ${id}`} defaultChecked={!!callers?.includes(id)} />
              {name}
            </label>
          ))}
        </fieldset>
      )}
    </>
  );
}
