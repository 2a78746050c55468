// A room's tasks. The socket sends the whole list at each change, but not on connecting.

import { signal } from "@preact/signals";
import { tasks } from "../api/routes";
import type { Task } from "../api/types";
import { explain } from "../i18n";

export class Tasks {
  readonly list = signal<{ value?: Task[]; error?: string }>({});
  private version = 0;

  constructor(private readonly roomId: string) {}

  async reload(): Promise<void> {
    const version = ++this.version;
    const list = await tasks.list(this.roomId).then(
      (value) => ({ value }),
      (error: unknown) => ({ error: explain(error) }),
    );
    // A list that the socket has sent meanwhile is newer.
    if (version === this.version) this.list.value = list;
  }

  hear(value: Task[]): void {
    this.version++;
    this.list.value = { value };
  }
}
