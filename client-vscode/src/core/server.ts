import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";
import type { EditorOptions } from "@protocol";

/** Describes `lanehand lsp`, without starting it. */
export function createClient(extension: vscode.ExtensionContext): LanguageClient {
  return new LanguageClient(
    "lanehand",
    "Lanehand",
    { command: binaryPath(extension), args: ["lsp"] },
    {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { views: true } satisfies EditorOptions,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {},
    },
  );
}

/** The program that the setting names, else the bundled one. */
export function binaryPath(extension: vscode.ExtensionContext): string {
  const chosen = vscode.workspace.getConfiguration("lanehand").get("path", "");
  return chosen || extension.asAbsolutePath(process.platform === "win32" ? "bin/lanehand.exe" : "bin/lanehand");
}
