import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Draft, Place } from "./bridge";
import { emptyDraft, joinDrafts } from "./draft";

/** Drafts keeps each session's unsent prompt in a file. The editor's own storage writes late, and a reload would lose the last words. */
export class Drafts {
  constructor(private readonly dir: string) {}

  get(place: Place): Draft {
    try {
      return JSON.parse(readFileSync(this.fileOf(place), "utf8")) as Draft;
    } catch {
      return emptyDraft;
    }
  }

  set(place: Place, draft: Draft): void {
    const file = this.fileOf(place);
    if (!draft.text && draft.attachments.length === 0) {
      rmSync(file, { force: true });
      return;
    }
    const next = `${file}.${process.pid}`;
    mkdirSync(this.dir, { recursive: true });
    writeFileSync(next, JSON.stringify(draft), { mode: 0o600 });
    renameSync(next, file);
  }

  add(place: Place, draft: Draft): void {
    this.set(place, joinDrafts(this.get(place), draft));
  }

  private fileOf({ folder, session = "" }: Place): string {
    return path.join(this.dir, createHash("sha256").update(`${folder} ${session}`).digest("hex"));
  }
}
