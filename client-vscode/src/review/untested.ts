import * as vscode from "vscode";
import type { Context } from "../core/context";
import type { Edits } from "./edits";
import { locate } from "./sides";
import type { Reviews } from "./store";

/** Marks the new lines that no passing test runs, in the gutter and the overview ruler. */
export function registerUntestedMarks(context: Context, reviews: Reviews, edits: Edits): void {
  const mark = context.own(
    vscode.window.createTextEditorDecorationType({
      gutterIconPath: context.extension.asAbsolutePath("media/untested.svg"),
      gutterIconSize: "contain",
      overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.warningForeground"),
      overviewRulerLane: vscode.OverviewRulerLane.Full,
      rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    }),
  );

  function marksIn(document: vscode.TextDocument): vscode.DecorationOptions[] {
    const found = locate(reviews.active, document.uri);
    if (found?.side !== "current") return [];
    return found.file.hunks
      .flatMap(({ untested = [] }) => untested)
      .map((start) => edits.range(document, { current: { start, count: 1 } }))
      .map((range) => ({ range, hoverMessage: "No passing test runs this line." }));
  }
  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(mark, marksIn(editor.document));
  };

  reviews.onDidChange(draw);
  context.own(vscode.window.onDidChangeVisibleTextEditors(draw));
  // Reloading a file from disk moves its marks to the start of all that changed.
  context.own(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (locate(reviews.active, document.uri)) draw();
    }),
  );
}
