import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import type { ActionArgument, Diagnostic, Started } from "@protocol";
import type { Context } from "../core/context";
import { save } from "../core/documents";

/** The server's command, which its code actions carry. */
export const actionCommand = "lanehand.action";

/** Adds what only the editor knows, saves the file since the agent reads it from disk, and shows the action's session. */
export async function runAction(context: Context, action: ActionArgument): Promise<void> {
  const file = vscode.Uri.parse(action.uri);
  if (action.name === "ask") {
    const text = await vscode.window.showInputBox({ title: "What should the agent do with this code?", ignoreFocusOut: true });
    if (!text?.trim()) return;
    action = { ...action, text };
  }
  if (action.name === "warnings") action = { ...action, diagnostics: problemsIn(file) };
  await save([file]);
  const started = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Preparing the agent's request" },
    () =>
      context.client.sendRequest(ExecuteCommandRequest.type, { command: actionCommand, arguments: [action] }) as Promise<Started>,
  );
  const folder = context.folderOf(vscode.Uri.parse(started.folder));
  if (folder && started.session) await context.reveal(folder, started.session);
}

const severities = ["error", "warning", "information"];

function problemsIn(file: vscode.Uri): Diagnostic[] {
  return vscode.languages
    .getDiagnostics(file)
    .filter(({ severity, source }) => severity !== vscode.DiagnosticSeverity.Hint && !source?.startsWith("lanehand"))
    .map(({ range, severity, source, code, message }) => ({
      line: range.start.line + 1,
      severity: severities[severity],
      source,
      code: (typeof code === "object" ? code.value : code)?.toString(),
      message,
    }));
}
