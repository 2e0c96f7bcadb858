import * as vscode from "vscode";
import type { EditStage, Hunk, LineSpan, ReviewFileRef } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { activeTab } from "./editors";
import { type LineEdit, shift } from "./lines";
import type { Reviews } from "./store";

/** Follows unsaved edits, so that hunks keep their places, and tells the server which of them were made within a review. */
export class Edits {
  private readonly unsaved = new WeakMap<vscode.TextDocument, Unsaved>();
  private readonly saving = new WeakMap<vscode.TextDocument, Within>();

  constructor(context: Context, reviews: Reviews) {
    context.own(vscode.workspace.onDidChangeTextDocument((change) => this.record(change, reviews)));
    context.own(
      vscode.workspace.onWillSaveTextDocument((event) => {
        const { within, stages, outside } = this.unsaved.get(event.document) ?? {};
        if (!within || !reviews.active?.is(within.repository, within.file.id)) return;
        this.saving.set(event.document, within);
        const edit = { ...within.file, stages, outside };
        event.waitUntil(context.attempt(() => within.repository.request("lanehand/review/editBegin", edit)));
      }),
    );
    context.own(
      vscode.workspace.onDidSaveTextDocument((document) => {
        const within = this.saving.get(document);
        this.saving.delete(document);
        if (within) reviews.saving = context.attempt(() => within.repository.request("lanehand/review/editEnd", within.file));
      }),
    );
    // An edit does not say what it replaced, so the text is kept whenever typing may move to another tab.
    context.own(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const state = editor?.document.isDirty && this.unsaved.get(editor.document);
        if (state) state.entered = editor.document.getText();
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
    let state = this.unsaved.get(document);
    // The first keystroke may arrive before the document is marked dirty, so the state starts anew here and not at a save.
    if (!state || (!state.dirty && contentChanges.length > 0)) state = { dirty: false, edits: [], stages: [] };
    this.unsaved.set(document, state);
    state.dirty = document.isDirty;
    if (contentChanges.length === 0) {
      if (!document.isDirty) state.within = undefined;
      return;
    }
    for (const { range, text } of contentChanges) {
      state.edits.push({ first: range.start.line + 1, last: range.end.line + 1, count: text.split("\n").length });
    }

    const tab = activeTab();
    const open = tab?.result.toString() === document.uri.toString() ? reviews.active : undefined;
    if (tab && open) state.within = { repository: open.repository, file: { id: tab.id, path: tab.path } };
    if (state.outside !== !open && state.entered !== undefined)
      state.stages.push({ text: state.entered, outside: state.outside });
    state.outside = !open;
    state.entered = undefined;
  }
}

interface Unsaved {
  dirty: boolean;
  edits: LineEdit[];
  /** The review that some of the edits were made in, and whether the latest was not. */
  within?: Within;
  outside?: boolean;
  stages: EditStage[];
  /** The text when its tab was entered, until the next edit. */
  entered?: string;
}

interface Within {
  repository: Repository;
  file: ReviewFileRef;
}
