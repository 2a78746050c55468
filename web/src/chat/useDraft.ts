// What someone is writing in one room or thread. Every change is saved, so nothing short of sending loses it.

import { useSignal } from "@preact/signals";
import { files } from "../api/routes";
import type { Attachment } from "../api/types";
import { explain, t } from "../i18n";
import { toast } from "../state/overlay";
import { load, save } from "../state/storage";

const MAX_FILE_BYTES = 10 * 1024 * 1024;
const MAX_FILES = 10;

export interface Draft {
  text: string;
  attachments: Attachment[];
  /** The ids of the rooms that were picked, by their text. */
  rooms: Record<string, string>;
}

export const BLANK: Draft = { text: "", attachments: [], rooms: {} };

interface Drafting {
  draft: Draft;
  /** The names of files that are on their way. */
  uploading: string[];
  change(part: Partial<Draft>): void;
  attach(chosen: Iterable<File>): void;
}

export function useDraft(key: string, roomId: string): Drafting {
  const [draft, uploading] = [useSignal(load(key, BLANK)), useSignal<File[]>([])];
  const change = (part: Partial<Draft>): void => {
    draft.value = { ...draft.peek(), ...part };
    save(key, draft.peek().text || draft.peek().attachments.length > 0 ? draft.peek() : null);
  };
  const upload = async (file: File): Promise<void> => {
    if (file.size > MAX_FILE_BYTES) return toast(t.fileTooLarge(file.name));
    if (draft.peek().attachments.length + uploading.peek().length >= MAX_FILES) return toast(t.tooManyFiles);
    uploading.value = [...uploading.peek(), file];
    try {
      const uploaded = await files.upload(roomId, file);
      change({ attachments: [...draft.peek().attachments, uploaded] });
    } catch (error) {
      toast(`${file.name}: ${explain(error)}`);
    }
    uploading.value = uploading.peek().filter((other) => other !== file);
  };
  const attach = (chosen: Iterable<File>): void => {
    for (const file of chosen) void upload(file);
  };
  return { draft: draft.value, uploading: uploading.value.map((file) => file.name), change, attach };
}
