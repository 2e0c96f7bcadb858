import type * as vscode from "vscode";
import { registerActions } from "./actions";
import { registerConversation } from "./conversation";
import { Context } from "./core/context";
import { createClient, startServer } from "./core/server";
import { registerTexts } from "./core/texts";
import { registerNotices } from "./notices";
import { registerReview } from "./review";
import { registerSessions } from "./sessions";
import { registerSettings } from "./settings";
import { registerSetup } from "./setup";
import { registerTasks } from "./tasks";
import { Boards } from "./tasks/boards";
import { registerTerminalSessions } from "./terminal";
import { registerTesting } from "./testing";

let context: Context | undefined;

/** Registers the features and returns at once; the server starts behind it. */
export function activate(extension: vscode.ExtensionContext): void {
  context = new Context(extension, createClient(extension));
  const boards = new Boards(context);
  registerTexts(context);
  registerSessions(context);
  registerConversation(context);
  registerSettings(context);
  registerNotices(context, boards);
  registerActions(context);
  registerTasks(context, boards, registerReview(context));
  registerTesting(context);
  registerSetup(context);
  registerTerminalSessions(context);
  startServer(context);
}

export async function deactivate(): Promise<void> {
  if (context?.client.isRunning()) await context.client.stop();
}
