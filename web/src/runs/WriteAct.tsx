// A button for an act that needs words. The act is on what was on the screen when the button was pressed.

import type { VNode } from "preact";
import { runs } from "../api/routes";
import type { Act, Run } from "../api/types";
import { t } from "../i18n";
import { closeDialog, openDialog } from "../state/overlay";
import { Dialog } from "../ui/Dialog";
import { Field, Form } from "../ui/Form";

interface Props {
  run: Run;
  act: Partial<Act>;
  title: string;
  label: string;
  hint?: string;
}

export function WriteAct({ run, act, title, label, hint }: Props): VNode {
  const form = (
    <Dialog title={title}>
      <Form label={t.send} submit={(field) => runs.act(run, { ...act, text: field("text").trim() }).then(closeDialog)}>
        <Field label={label} hint={hint}>
          {(props) => <textarea {...props} name="text" rows={4} required />}
        </Field>
      </Form>
    </Dialog>
  );
  return (
    <button type="button" class="button" onClick={() => openDialog(form)}>
      {title}
    </button>
  );
}
