import path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import type { EditorOptions } from "@protocol";
import type { Context } from "./context";

/** Starts `lanehand lsp`, and keeps the context connected to it. Call it last: features must be listening. */
export function startServer(context: Context): void {
  const { client } = context;
  const connect = () => context.attempt(() => context.connect());
  const start = () => context.attempt(() => client.start().catch(connect));

  context.own(client.onDidChangeState(({ newState }) => newState === State.Running && connect()));
  // The server must hear of a folder before it is asked about it.
  client.middleware.workspace = {
    didChangeWorkspaceFolders: async (event, next) => {
      await next(event);
      await connect();
    },
  };
  // Messages name `lanehand` commands, which should work in the editor's terminal with only the extension installed.
  const programs = path.dirname(binaryPath(context.extension));
  const terminals = context.extension.environmentVariableCollection;
  if (path.isAbsolute(programs)) terminals.append("PATH", path.delimiter + programs);
  else terminals.clear();
  context.command("restart", () => vscode.commands.executeCommand("workbench.action.restartExtensionHost"));
  context.command("showLog", () => client.outputChannel.show());
  context.folderCommand("showDaemonLog", async (folder) => {
    await vscode.window.showTextDocument(vscode.Uri.file((await folder.request("lanehand/daemon/status", {})).log));
  });
  context.own(
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (!change.affectsConfiguration("lanehand.path")) return;
      const restart = await vscode.window.showInformationMessage("Restart Lanehand to use that program.", "Restart");
      if (restart) await vscode.commands.executeCommand("lanehand.restart");
    }),
  );
  void start();
}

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
  const chosen = vscode.workspace.getConfiguration("lanehand").get<string>("path", "");
  return chosen || extension.asAbsolutePath(process.platform === "win32" ? "bin/lanehand.exe" : "bin/lanehand");
}
