// The answer to a step that asks for JSON. The run's card shows what was read from it, so it is folded away.

import type { VNode } from "preact";
import type { Message } from "../api/types";
import { t } from "../i18n";

/** Words around the JSON, or JSON that cannot be read, stay in view. */
export function isData({ content, metadata }: Message): boolean {
  if (!["execute", "estimate", "revise", "extract"].includes(metadata?.run?.step ?? "")) return false;
  try {
    return typeof JSON.parse(content.replace(/^\s*```(json)?|```\s*$/g, "")) === "object";
  } catch {
    return false;
  }
}

export function StepData({ text }: { text: string }): VNode {
  return (
    <details class="step-data">
      <summary>{t.showData}</summary>
      <pre>{text}</pre>
    </details>
  );
}
