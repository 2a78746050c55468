// Adds an agent. Every field starts with a value that works, so one more click is enough.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { agents, auth, providers } from "../api/routes";
import type { Agent, Provider, Room } from "../api/types";
import { t } from "../i18n";
import { closeDialog } from "../state/overlay";
import { Copyable } from "../ui/Copyable";
import { Dialog } from "../ui/Dialog";
import { Choice, Field, type Fields, Form } from "../ui/Form";
import { useLoad } from "../ui/hooks";
import { When } from "../ui/States";
import { ModelPicker, NoProvider } from "./ModelPicker";

const PRESETS = ["Assistant", "Planner", "Critic", "Coder"] as const;

type Preset = (typeof PRESETS)[number];
type Place = "here" | "elsewhere";

export function AddAgent({ room }: { room?: Room }): VNode {
  const [place, setPlace] = useState<Place>("here");
  const [created, setCreated] = useState<Agent | null>(null);
  const loaded = useLoad(() => Promise.all([providers.list(), agents.list()]));
  const rooms = room ? [room.id] : [];
  const places: [Place, string][] = [
    ["here", t.runHere],
    ["elsewhere", t.runElsewhere],
  ];
  if (created) {
    return (
      <Dialog title={t.addAgent}>
        <StartCommand agent={created} />
      </Dialog>
    );
  }
  return (
    <Dialog title={t.addAgent}>
      <Choice label={t.whereItRuns} value={place} options={places} onChange={setPlace} />
      <When loaded={loaded}>
        {([all, existing]) => {
          const ready = all.find((provider) => provider.ready);
          if (place === "here") {
            return ready ? (
              <Hosted rooms={rooms} all={all} ready={ready} existing={existing} />
            ) : (
              <NoProvider onCheck={loaded.reload} />
            );
          }
          return (
            <Form label={t.create} submit={(field) => agents.create({ name: field("name"), rooms }).then(setCreated)}>
              <Field label={t.name} hint={t.elsewhereHint}>
                {(props) => <input {...props} name="name" maxLength={64} required />}
              </Field>
            </Form>
          );
        }}
      </When>
    </Dialog>
  );
}

interface HostedProps {
  rooms: string[];
  all: Provider[];
  ready: Provider;
  existing: Agent[];
}

function Hosted({ rooms, all, ready, existing }: HostedProps): VNode {
  const isFree = (name: string): boolean => existing.every((agent) => agent.name.toLowerCase() !== name.toLowerCase());
  const [preset, setPreset] = useState<Preset>(PRESETS.find(isFree) ?? "Assistant");
  let name: string = preset;
  for (let number = 2; !isFree(name); number++) name = `${preset}${number}`;
  const submit = async (field: Fields): Promise<void> => {
    const hosting = {
      provider: field("provider"),
      model: field("model") || null,
      persona: field("persona"),
      running: true,
    };
    await agents.create({ name: field("name"), rooms, hosting });
    closeDialog();
  };
  return (
    <Form label={t.add} submit={submit}>
      <div class="field presets">
        <span>{t.startFrom}</span>
        <Choice
          label={t.startFrom}
          value={preset}
          options={PRESETS.map((id) => [id, t.preset[id]])}
          onChange={setPreset}
        />
      </div>
      <Field key={`name ${preset}`} label={t.name}>
        {(props) => <input {...props} name="name" defaultValue={name} maxLength={64} required />}
      </Field>
      <Field key={`persona ${preset}`} label={t.persona}>
        {(props) => <textarea {...props} name="persona" rows={3} defaultValue={t.presetPersona[preset]} />}
      </Field>
      <ModelPicker providers={all} provider={ready.id} model="" />
    </Form>
  );
}

/** The one command that runs an agent on another computer. Its token cannot be shown again. */
export function StartCommand({ agent }: { agent: Agent }): VNode {
  const status = useLoad(auth.setup).value;
  const server = (status?.public_url ?? location.origin).replaceAll("'", "%27");
  return (
    <div class="guide">
      <p>{t.pasteCommand(agent.name)}</p>
      <Copyable text={`PERGOLA_TOKEN=${agent.token} agent-cli --engine openai --server '${server}'`} />
      <small>{t.tokenOnce}</small>
    </div>
  );
}
