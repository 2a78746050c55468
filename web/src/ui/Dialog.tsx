import { X } from "lucide";
import { type ComponentChildren, isValidElement, type VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { closeDialog, openDialog } from "../state/overlay";
import { Form } from "./Form";
import { IconButton } from "./Icon";

/** The browser's own modal, which traps focus, closes on Escape and returns focus afterwards. */
export function Dialog({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const [element, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} aria-labelledby={id} onCancel={closeDialog}>
      <header>
        <h2 id={id}>{title}</h2>
        <IconButton of={X} label={t.close} onClick={closeDialog} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

/** Asks before something that cannot be undone. If `act` gives a dialog, that is shown next. */
export function confirmFirst(title: string, text: string, act: () => Promise<unknown>): void {
  const cancel = (
    <button type="button" class="button" onClick={closeDialog}>
      {t.cancel}
    </button>
  );
  openDialog(
    <Dialog title={title}>
      <Form
        danger
        label={title}
        actions={cancel}
        submit={() => act().then((next) => (isValidElement(next) ? openDialog(next) : closeDialog()))}
      >
        <p>{text}</p>
      </Form>
    </Dialog>,
  );
}
