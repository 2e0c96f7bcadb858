import * as vscode from "vscode";
import type { Hunk, Verdict } from "@protocol";
import type { Context } from "../core/context";
import type { Edits } from "./edits";
import { locate } from "./sides";
import type { Reviews } from "./store";

/** Marks the new lines that no passing test runs, and each hunk's verdict, which a lens takes half a second to show. */
export function registerMarks(context: Context, reviews: Reviews, edits: Edits): void {
  const mark = (look: vscode.DecorationRenderOptions, linesOf: (hunk: Hunk) => number[], hoverMessage?: string) => {
    const rangeBehavior = vscode.DecorationRangeBehavior.ClosedClosed;
    return { type: context.own(vscode.window.createTextEditorDecorationType({ ...look, rangeBehavior })), linesOf, hoverMessage };
  };
  const verdictMark = (verdict: Verdict, contentText: string, color: string) =>
    mark({ isWholeLine: true, after: { contentText, color: new vscode.ThemeColor(color), margin: "0 0 0 2em" } }, (hunk) =>
      hunk.verdict === verdict ? [hunk.current.start] : [],
    );
  const untestedLook = {
    gutterIconPath: context.extension.asAbsolutePath("media/untested.svg"),
    gutterIconSize: "contain",
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.warningForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Full,
  };
  const marks = [
    mark(untestedLook, ({ untested = [] }) => untested, "No passing test runs this line."),
    verdictMark("accepted", "✓ accepted", "testing.iconPassed"),
    verdictMark("rejected", "✕ rejected", "descriptionForeground"),
  ];

  function drawIn(editor: vscode.TextEditor): void {
    const found = locate(reviews.active, editor.document.uri);
    const hunks = found?.side === "current" ? found.file.hunks : [];
    for (const { type, linesOf, hoverMessage } of marks) {
      const ranges = hunks.flatMap(linesOf).map((start) => edits.range(editor.document, { current: { start, count: 1 } }));
      editor.setDecorations(
        type,
        ranges.map((range) => ({ range, hoverMessage })),
      );
    }
  }
  const draw = () => vscode.window.visibleTextEditors.forEach(drawIn);

  reviews.onDidChange(draw);
  context.own(vscode.window.onDidChangeVisibleTextEditors(draw));
  // Reloading a file from disk moves its marks to the start of all that changed.
  context.own(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (locate(reviews.active, document.uri)) draw();
    }),
  );
}
