// Fields that several kinds of run are started with.

import type { VNode } from "preact";
import type { Participant, Quorum } from "../api/types";
import { t } from "../i18n";
import { Field } from "../ui/Form";

export function QuorumField({ options, wording }: { options: Quorum[]; wording: Record<Quorum, string> }): VNode {
  return (
    <Field label={t.needs}>
      {(props) => (
        <select {...props} name="quorum">
          {options.map((quorum) => (
            <option key={quorum} value={quorum}>
              {wording[quorum]}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface MemberProps {
  name: string;
  label: string;
  hint?: string;
  members: Participant[];
  isOptional?: boolean;
}

export function MemberField({ name, label, hint, members, isOptional }: MemberProps): VNode {
  return (
    <Field label={label} hint={hint}>
      {(props) => (
        <select {...props} name={name}>
          {isOptional && <option value="">{t.nobody}</option>}
          {members.map((member) => (
            <option key={member.id} value={member.id}>
              {member.display_name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
