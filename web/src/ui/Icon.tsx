import type { IconNode } from "lucide";
import { h, type VNode } from "preact";

export function Icon({ of }: { of: IconNode }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

interface IconButtonProps {
  of: IconNode;
  label: string;
  onClick: () => void;
  class?: string;
  pressed?: boolean;
}

export function IconButton({ of, label, onClick, pressed, class: extra = "" }: IconButtonProps): VNode {
  return (
    <button
      type="button"
      class={`icon-button ${extra}`}
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon of={of} />
    </button>
  );
}
