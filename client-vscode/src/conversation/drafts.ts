import type * as vscode from "vscode";
import type { Draft, Place } from "./bridge";
import { emptyDraft, joinDrafts } from "./draft";

/** Drafts keeps each session's unsent prompt with the workspace, so that it outlives the window. */
export class Drafts {
  constructor(private readonly storage: vscode.Memento) {}

  get(place: Place): Draft {
    return this.storage.get(key(place), emptyDraft);
  }

  set(place: Place, draft: Draft): void {
    void this.storage.update(key(place), draft.text || draft.attachments.length > 0 ? draft : undefined);
  }

  add(place: Place, draft: Draft): void {
    this.set(place, joinDrafts(this.get(place), draft));
  }
}

function key({ folder, session = "" }: Place): string {
  return `draft ${folder} ${session}`;
}
