import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { projects, rooms } from "../api/routes";
import { t } from "../i18n";
import { closeDialog } from "../state/overlay";
import { go } from "../state/route";
import { useSession } from "../state/session";
import { Dialog } from "../ui/Dialog";
import { Field, type Fields, Form } from "../ui/Form";

const NEW_PROJECT = "new";

export function NewRoom({ project = "" }: { project?: string }): VNode {
  const session = useSession();
  const [chosen, setChosen] = useState(project);
  const create = async (field: Fields): Promise<void> => {
    const projectId = chosen === NEW_PROJECT ? (await projects.create(field("project"))).id : chosen;
    // If the room's name is refused, the next try uses this project and does not make another.
    setChosen(projectId);
    const room = await rooms.create({ name: field("name"), project_id: projectId || null });
    closeDialog();
    go({ room: room.id });
  };
  return (
    <Dialog title={t.newRoom}>
      <Form label={t.create} submit={create}>
        <Field label={t.name}>{(props) => <input {...props} name="name" maxLength={64} required autofocus />}</Field>
        <Field label={t.project}>
          {(props) => (
            <select {...props} value={chosen} onChange={(event) => setChosen(event.currentTarget.value)}>
              <option value="">{t.noProject}</option>
              {session.projects.value.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
              <option value={NEW_PROJECT}>{t.newProject}</option>
            </select>
          )}
        </Field>
        {chosen === NEW_PROJECT && (
          <Field label={t.projectName}>{(props) => <input {...props} name="project" maxLength={64} required />}</Field>
        )}
      </Form>
    </Dialog>
  );
}
