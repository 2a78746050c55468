// A room's settings, members and the rest. Someone who cannot manage it sees only the rest.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { members, rooms } from "../api/routes";
import type { ExportFormat, Room, Strategy } from "../api/types";
import { t } from "../i18n";
import { closeDialog } from "../state/overlay";
import type { LiveRoom } from "../state/room";
import { go } from "../state/route";
import { useSession } from "../state/session";
import { saveFile } from "../ui/browser";
import { confirmFirst, Dialog } from "../ui/Dialog";
import { Choice, Field, type Fields, Form, Switch } from "../ui/Form";
import { useAction } from "../ui/hooks";
import { Failure } from "../ui/States";
import { BudgetFields, readBudget } from "../usage/BudgetFields";
import { RoomMembers } from "./RoomMembers";

type Tab = "general" | "members" | "more";

const STRATEGIES = ["mentioned_only", "first_responder", "listen_only"] as const;

export function EditRoom({ live, startAt = "general" }: { live: LiveRoom; startAt?: Tab }): VNode | null {
  const [room, canManage] = [live.room.value, live.canManage.value];
  const [chosen, setTab] = useState(startAt);
  const tab = canManage ? chosen : "more";
  const tabs: [Tab, string][] = [
    ["general", t.general],
    ["members", t.members],
    ["more", t.more],
  ];
  if (!room) return null;
  return (
    <Dialog title={canManage ? t.editRoom : t.aboutRoom}>
      {canManage && <Choice label={t.editRoom} value={tab} options={tabs} onChange={setTab} />}
      {tab === "general" && <General live={live} room={room} />}
      {tab === "members" && <RoomMembers live={live} />}
      {tab === "more" && <More live={live} room={room} />}
    </Dialog>
  );
}

function General({ live, room }: { live: LiveRoom; room: Room }): VNode {
  const [strategy, setStrategy] = useState<Strategy>(room.speaker_strategy);
  const [defaultAgent, setDefaultAgent] = useState(room.representative_agent_id ?? "");
  const submit = async (field: Fields): Promise<void> => {
    await rooms.update(room.id, {
      name: field("name"),
      description: field("description"),
      context_window_enabled: field("context") !== "",
      speaker_strategy: strategy,
      agents_start_runs: field("runs") !== "",
      budget: readBudget(field),
      chain_limit: Number(field("limit")),
    });
    if (defaultAgent && defaultAgent !== room.representative_agent_id)
      await rooms.setDefaultAgent(room.id, defaultAgent);
    closeDialog();
  };
  return (
    <Form label={t.save} submit={submit}>
      <Field label={t.name}>
        {(props) => <input {...props} name="name" defaultValue={room.name} maxLength={64} required />}
      </Field>
      <Field label={t.description}>
        {(props) => <input {...props} name="description" defaultValue={room.description ?? ""} />}
      </Field>
      <Switch name="context" label={t.shareContext} hint={t.shareContextHint} on={room.context_window_enabled} />
      <Field label={t.whoAnswers}>
        {(props) => (
          <select {...props} value={strategy} onChange={(event) => setStrategy(event.currentTarget.value as Strategy)}>
            {STRATEGIES.map((option) => (
              <option key={option} value={option}>
                {t.strategy[option]}
              </option>
            ))}
          </select>
        )}
      </Field>
      {strategy === "first_responder" && live.agents.value.length > 0 && (
        <Field label={t.defaultAgent}>
          {(props) => (
            <select {...props} value={defaultAgent} onChange={(event) => setDefaultAgent(event.currentTarget.value)}>
              {live.agents.value.map((agent) => (
                <option key={agent.id} value={agent.agent_id ?? ""}>
                  {agent.display_name}
                </option>
              ))}
            </select>
          )}
        </Field>
      )}
      <Field label={t.chainLimit} hint={t.chainLimitHint}>
        {(props) => (
          <input
            {...props}
            name="limit"
            type="number"
            min={0}
            max={10000}
            defaultValue={String(room.chain_limit)}
            required
          />
        )}
      </Field>
      <Switch name="runs" label={t.agentsStartRuns} hint={t.agentsStartRunsHint} on={room.agents_start_runs} />
      <BudgetFields budget={room.budget} />
    </Form>
  );
}

function More({ live, room }: { live: LiveRoom; room: Room }): VNode {
  const [session, action] = [useSession(), useAction()];
  const download = (format: ExportFormat, extension: string): void =>
    action.run(async () => saveFile(await rooms.export(room.id, format), `${room.name}.${extension}`));
  const depart = (title: string, text: string, act: () => Promise<void>): void =>
    confirmFirst(title, text, async () => {
      await act();
      session.forget(room.id);
      go({});
    });
  const setting = (title: string, hint: string, buttons: [string, () => void][]): VNode => (
    <div class="setting">
      <div>
        <b>{title}</b>
        <small>{hint}</small>
      </div>
      {buttons.map(([label, onClick]) => (
        <button key={label} type="button" class="button" onClick={onClick}>
          {label}
        </button>
      ))}
    </div>
  );
  const archive = (): void =>
    action.run(() => rooms.update(room.id, { archived: !room.archived_at }).then(closeDialog));
  const leave = (): void => depart(t.leaveRoom, t.leaveRoomText, () => members.remove(room.id, live.myId.value));
  const remove = (): void => depart(t.deleteRoom, t.deleteRoomText, () => rooms.remove(room.id));
  return (
    <>
      {setting(t.export, t.exportHint, [
        ["Markdown", () => download("markdown", "md")],
        ["JSON Lines", () => download("jsonl", "jsonl")],
      ])}
      {live.canManage.value &&
        setting(t.archive, t.archiveHint, [[room.archived_at ? t.unarchive : t.archive, archive]])}
      {!room.is_dm && setting(t.leaveRoom, t.leaveRoomText, [[t.leave, leave]])}
      {live.isOwner.value && setting(t.deleteRoom, t.deleteRoomText, [[t.delete, remove]])}
      <Failure error={action.error} />
    </>
  );
}
