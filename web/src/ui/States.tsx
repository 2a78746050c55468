// What shows when there is nothing, not yet anything, or something wrong.

import { CircleAlert, type IconNode } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { t } from "../i18n";
import type { Loaded } from "./hooks";
import { Icon } from "./Icon";

interface EmptyProps {
  icon: IconNode;
  title: string;
  text?: string;
  children?: ComponentChildren;
}

export function Empty({ icon, title, text, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon of={icon} />
      </span>
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {children && <div class="actions">{children}</div>}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="skeleton" role="status" aria-label={t.loading}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failure({ error, retry }: { error?: string | null; retry?: () => void }): VNode | null {
  if (!error) return null;
  return (
    <div class="note failure" role="alert">
      <Icon of={CircleAlert} />
      <span>{error}</span>
      {retry && (
        <button type="button" class="link" onClick={retry}>
          {t.retry}
        </button>
      )}
    </div>
  );
}

export function When<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}): ComponentChildren {
  if (loaded.error) return <Failure error={loaded.error} retry={loaded.reload} />;
  return loaded.value === undefined ? <Loading /> : children(loaded.value);
}
