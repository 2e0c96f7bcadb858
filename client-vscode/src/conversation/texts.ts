import * as vscode from "vscode";
import type { Context } from "../core/context";

const scheme = "lanehand-text";

/** Returns a function that opens text in a read-only editor, which closes without asking to save. */
export function registerTexts(context: Context): (title: string, text: string) => Promise<void> {
  const texts = new Map<string, string>();
  const gone = "This text was dropped when the window reloaded. Open it again from the conversation.";
  context.own(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: ({ query }) => texts.get(query) ?? gone,
    }),
  );
  context.own(vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === scheme && texts.delete(uri.query)));
  return async (title, text) => {
    const query = crypto.randomUUID();
    texts.set(query, text);
    await vscode.commands.executeCommand(
      "vscode.open",
      vscode.Uri.from({ scheme, path: `/${title.replaceAll("/", "_")}`, query }),
    );
  };
}
