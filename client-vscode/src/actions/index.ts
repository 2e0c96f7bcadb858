import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import type { ActionArgument, Started } from "@protocol";
import type { Context } from "../core/context";
import { save } from "../core/documents";

/** Wraps the server's command `lanehand.action`, which its code actions carry. */
export function registerActions(context: Context): void {
  context.client.middleware.executeCommand = (command, args: unknown[], next): unknown =>
    command === actionCommand ? context.attempt(() => runAction(context, args[0] as ActionArgument)) : next(command, args);
}

/** Saves the file, since the agent reads it from disk, starts the action and shows its session. */
export async function runAction(context: Context, action: ActionArgument): Promise<void> {
  await save([vscode.Uri.parse(action.uri)]);
  const started = (await context.client.sendRequest(ExecuteCommandRequest.type, {
    command: actionCommand,
    arguments: [action],
  })) as Started;
  const folder = context.folderOf(vscode.Uri.parse(started.folder));
  if (folder) await context.reveal(folder, started.session);
}

const actionCommand = "lanehand.action";
