import { Check, Copy } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { attempt } from "../state/overlay";
import { copyText } from "./browser";
import { IconButton } from "./Icon";

/** A command or a link to take elsewhere. */
export function Copyable({ text }: { text: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState("");
  const copy = (): void => {
    if (code.current) attempt(copyText(code.current).then(() => setCopied(text)));
  };
  return (
    <div class="copyable">
      <code ref={code}>{text}</code>
      <IconButton of={copied === text ? Check : Copy} label={copied === text ? t.copied : t.copy} onClick={copy} />
    </div>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.focus();
  element?.scrollIntoView({ block: "nearest" });
}

interface ShownOnceProps {
  warning: string;
  secret: string;
  children?: ComponentChildren;
}

/** A secret that has just been made, which takes the focus so that it is not missed. */
export function ShownOnce({ warning, secret, children }: ShownOnceProps): VNode {
  return (
    <div ref={reveal} class="guide" tabIndex={-1}>
      <p class="note warning">{warning}</p>
      <Copyable text={secret} />
      {children}
    </div>
  );
}
