import type { VNode } from "preact";
import { rooms } from "../api/routes";
import type { Participant, Room } from "../api/types";
import { t } from "../i18n";
import { closeDialog } from "../state/overlay";
import { go } from "../state/route";
import { useSession } from "../state/session";
import { Dialog } from "../ui/Dialog";
import { Field, type Fields, Form } from "../ui/Form";
import { useLoad } from "../ui/hooks";
import { When } from "../ui/States";

export function NewSubRoom({ parent }: { parent: Room }): VNode {
  const { me } = useSession();
  // A guest belongs to one room only.
  const canCome = (member: Participant): boolean => member.kind !== "guest" && member.user_id !== me.id;
  const others = useLoad(async () => (await rooms.show(parent.id)).participants.filter(canCome));
  const create = async (field: Fields): Promise<void> => {
    const participants = (others.value ?? []).map(({ id }) => id).filter((id) => field(id) !== "");
    const room = await rooms.createUnder(parent.id, { name: field("name"), participants });
    closeDialog();
    go({ room: room.id });
  };
  return (
    <Dialog title={t.newSubRoom}>
      <Form label={t.create} submit={create}>
        <Field label={t.name} hint={t.subRoomHint(parent.name)}>
          {(props) => <input {...props} name="name" maxLength={64} required autofocus />}
        </Field>
        <When loaded={others}>
          {(all) =>
            all.length > 0 && (
              <fieldset class="checks">
                <legend>{t.bringAlong}</legend>
                {all.map(({ id, display_name }) => (
                  <label key={id}>
                    <input type="checkbox" name={id} />
                    {display_name}
                  </label>
                ))}
              </fieldset>
            )
          }
        </When>
      </Form>
    </Dialog>
  );
}
