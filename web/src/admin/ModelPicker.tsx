// Chooses a provider and one of its models, and tries them. The server's operator decides which providers there are.

import { CircleCheck } from "lucide";
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { providers as routes } from "../api/routes";
import type { Provider } from "../api/types";
import { t } from "../i18n";
import { Copyable } from "../ui/Copyable";
import { Field } from "../ui/Form";
import { useAction, useLoad } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Failure } from "../ui/States";

interface Props {
  providers: Provider[];
  provider: string;
  model: string;
}

/** Its fields are named `provider` and `model`. An empty model leaves the choice to the server. */
export function ModelPicker({ providers, ...initial }: Props): VNode {
  const [{ provider, model }, setChoice] = useState(initial);
  const [worked, setWorked] = useState("");
  const [models, test, listId] = [useLoad(() => routes.models(provider), provider), useAction(), useId()];
  const offered = models.value ?? [];
  const current = providers.find(({ id }) => id === provider);
  const fallback = offered.length === 1 ? offered[0] : current?.default_model;
  // A server with several models and no default cannot choose for itself.
  const [first] = fallback && (offered.length === 0 || offered.includes(fallback)) ? [] : offered;
  const choose = (choice: typeof initial): void => {
    setChoice(choice);
    setWorked("");
  };
  const tryIt = (): void =>
    test.run(async () => setWorked((await routes.test(provider, model || first || null)).model));
  return (
    <>
      <div class="row">
        <Field label={t.provider}>
          {(props) => (
            <select
              {...props}
              name="provider"
              value={provider}
              onChange={(event) => choose({ provider: event.currentTarget.value, model: "" })}
            >
              {providers.map(({ id, label }) => (
                <option key={id} value={id}>
                  {label}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label={t.model}>
          {(props) => (
            <input
              {...props}
              list={listId}
              value={model}
              placeholder={first ?? fallback ?? ""}
              onInput={(event) => choose({ provider, model: event.currentTarget.value })}
            />
          )}
        </Field>
      </div>
      <input type="hidden" name="model" value={model || first || ""} />
      <datalist id={listId}>
        {offered.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div class="setting">
        <small>{current?.address}</small>
        <button type="button" class="button" aria-busy={test.isBusy} onClick={tryIt}>
          {test.isBusy ? t.testing : t.testConnection}
        </button>
      </div>
      {worked && !test.error ? (
        <p class="note success" role="status">
          <Icon of={CircleCheck} />
          {t.modelAnswered(worked)}
        </p>
      ) : (
        <Failure error={test.error ?? models.error} />
      )}
    </>
  );
}

export function NoProvider({ onCheck }: { onCheck: () => void }): VNode {
  return (
    <div class="guide">
      <h3>{t.noProvider}</h3>
      <p>{t.noProviderHosted}</p>
      <Copyable text="OPENAI_API_KEY=sk-..." />
      <p>{t.noProviderLocal}</p>
      <Copyable text="ollama run llama3.2" />
      <Copyable text="llama-server -m MODEL.gguf --port 8080" />
      <div class="actions">
        <button type="button" class="button primary" onClick={onCheck}>
          {t.lookAgain}
        </button>
      </div>
    </div>
  );
}
