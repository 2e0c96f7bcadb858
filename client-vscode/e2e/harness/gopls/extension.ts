import type * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(extension: vscode.ExtensionContext): Promise<void> {
  const client = new LanguageClient("gopls", { command: "gopls" }, { documentSelector: [{ scheme: "file", language: "go" }] });
  extension.subscriptions.push(client);
  await client.start();
}
