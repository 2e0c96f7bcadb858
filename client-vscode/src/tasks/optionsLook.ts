import * as vscode from "vscode";
import type { Context } from "../core/context";
import { taskScheme } from "./address";

/** Dims the options at the top of a task, whose comments Markdown would show as headings. */
export function registerOptionsLook(context: Context): void {
  const look = { color: new vscode.ThemeColor("descriptionForeground"), fontWeight: "normal" };
  const dim = context.own(vscode.window.createTextEditorDecorationType(look));
  const paint = () => {
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === taskScheme)) {
      editor.setDecorations(dim, [
        new vscode.Range(new vscode.Position(0, 0), editor.document.positionAt(optionsEnd(editor.document))),
      ]);
    }
  };
  context.own(vscode.window.onDidChangeVisibleTextEditors(paint));
  context.own(vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === taskScheme && paint()));
  paint();
}

function optionsEnd(document: vscode.TextDocument): number {
  return /^\+\+\+\r?\n[^]*?\n\+\+\+/.exec(document.getText())?.[0].length ?? 0;
}
