import * as vscode from "vscode";
import type { Hunk, LineSpan, ReviewFileRef } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { activeTab } from "./editors";
import { type LineEdit, shift } from "./lines";
import type { Reviews } from "./store";

/** Follows unsaved edits, so that hunks keep their places, and tells the server which saves come from within a review. */
export class Edits {
  private readonly unsaved = new WeakMap<vscode.TextDocument, { dirty: boolean; edits: LineEdit[]; within?: Within }>();
  private readonly saving = new WeakMap<vscode.TextDocument, Within>();

  constructor(context: Context, reviews: Reviews) {
    context.own(vscode.workspace.onDidChangeTextDocument((change) => this.record(change, reviews)));
    context.own(
      vscode.workspace.onWillSaveTextDocument((event) => {
        const within = this.unsaved.get(event.document)?.within;
        if (!within || !reviews.active?.is(within.repository, within.file.id)) return;
        this.saving.set(event.document, within);
        event.waitUntil(context.attempt(() => within.repository.request("lanehand/review/editBegin", within.file)));
      }),
    );
    context.own(
      vscode.workspace.onDidSaveTextDocument((document) => {
        const within = this.saving.get(document);
        this.saving.delete(document);
        if (within) reviews.saving = context.attempt(() => within.repository.request("lanehand/review/editEnd", within.file));
      }),
    );
  }

  /** A hunk's lines in the document as it is on screen. */
  span(document: vscode.TextDocument, hunk: Pick<Hunk, "current">): LineSpan {
    return shift(hunk.current, document.isDirty ? (this.unsaved.get(document)?.edits ?? []) : []);
  }

  range(document: vscode.TextDocument, hunk: Pick<Hunk, "current">): vscode.Range {
    const { start, count } = this.span(document, hunk);
    const line = (number: number) => document.lineAt(Math.min(Math.max(number, 1), document.lineCount) - 1).range;
    return line(start).union(line(start + Math.max(count, 1) - 1));
  }

  private record({ document, contentChanges }: vscode.TextDocumentChangeEvent, reviews: Reviews): void {
    if (document.uri.scheme !== "file") return;
    const state = this.unsaved.get(document) ?? { dirty: false, edits: [] };
    this.unsaved.set(document, state);
    // The first keystroke may arrive before the document is marked dirty, so the list starts anew here and not at a save.
    if (!state.dirty && contentChanges.length > 0) state.edits = [];
    for (const { range, text } of contentChanges) {
      state.edits.push({ first: range.start.line + 1, last: range.end.line + 1, count: text.split("\n").length });
    }
    state.dirty = document.isDirty;

    const tab = activeTab();
    if (!document.isDirty) {
      state.within = undefined;
    } else if (reviews.active && tab?.result.toString() === document.uri.toString()) {
      state.within = { repository: reviews.active.repository, file: { id: tab.id, path: tab.path } };
    }
  }
}

interface Within {
  repository: Repository;
  file: ReviewFileRef;
}
