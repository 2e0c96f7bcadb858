import * as vscode from "vscode";
import type { Context } from "./context";

const scheme = "lanehand-text";
const texts = new Map<string, string>();

export function registerTexts(context: Context): void {
  const gone = "This text was dropped when the window reloaded. Open it again from where it came.";
  context.own(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: ({ query }) => texts.get(query) ?? gone,
    }),
  );
  context.own(vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === scheme && texts.delete(uri.query)));
}

/** Opens text in a read-only editor, which closes without asking to save. */
export async function showText(title: string, text: string): Promise<void> {
  const query = crypto.randomUUID();
  texts.set(query, text);
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.from({ scheme, path: `/${title.replaceAll("/", "_")}`, query }));
}
