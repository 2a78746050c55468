// The parts of forms. Inputs are uncontrolled: a form is read when it is submitted.

import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { useAction } from "./hooks";
import { Failure } from "./States";

export type Fields = (name: string) => string;

interface FormProps {
  submit: (field: Fields) => Promise<unknown>;
  label: string;
  children?: ComponentChildren;
  /** Other buttons, beside the one that submits. */
  actions?: ComponentChildren;
  danger?: boolean;
  disabled?: boolean;
}

export function Form({ submit, label, children, actions, danger, disabled }: FormProps): VNode {
  const action = useAction();
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        action.run(() => submit((name) => String(data.get(name) ?? "")));
      }}
    >
      {children}
      <Failure error={action.error} />
      <div class="actions">
        {actions}
        <button
          type="submit"
          class={`button ${danger ? "danger" : "primary"}`}
          disabled={disabled}
          aria-busy={action.isBusy}
        >
          {label}
        </button>
      </div>
    </form>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  children: (props: { id: string; "aria-describedby"?: string }) => VNode;
}

export function Field({ label, hint, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Switch({ name, label, hint, on }: { name: string; label: string; hint: string; on: boolean }): VNode {
  const id = useId();
  return (
    <div class="switch">
      <div>
        <label for={id}>{label}</label>
        <small id={`${id}-hint`}>{hint}</small>
      </div>
      <input id={id} name={name} type="checkbox" defaultChecked={on} aria-describedby={`${id}-hint`} />
    </div>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  value: T;
  options: [T, string][];
  onChange: (value: T) => void;
}

/** Radio buttons in a row. */
export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>): VNode {
  const name = useId();
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          <span>{text}</span>
        </label>
      ))}
    </fieldset>
  );
}
