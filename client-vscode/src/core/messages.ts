import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { ErrorCode, type Level, type Notice, type Remedy } from "@protocol";
import { messageOf } from "./repository";

/** The button and the command for each next step that the server can name. */
export const remedies: Record<Remedy, { title: string; command: string }> = {
  trust: { title: "Review Settings", command: "lanehand.trust" },
  setup: { title: "Set Up an Agent", command: "lanehand.setup" },
  clear: { title: "Clear Conversation", command: "lanehand.session.clear" },
};

/** Shows a notice with its remedy as a button. The arguments go to the remedy's command. */
export async function showNotice({ level, text, remedy }: Notice, ...args: unknown[]): Promise<void> {
  const picked = await notify(level, text, ...(remedy ? [remedies[remedy]] : []));
  if (picked) await vscode.commands.executeCommand(picked.command, ...args);
}

export async function showError(error: unknown): Promise<void> {
  if (failedWith(error, "Cancelled")) return;
  await showNotice({ level: "error", text: messageOf(error), remedy: failedWith(error, "NeedsSetup") ? "setup" : undefined });
}

export function failedWith(error: unknown, code: keyof typeof ErrorCode): boolean {
  return error instanceof ResponseError && error.code === ErrorCode[code];
}

/** Shows a notification. Use it for any text that is not our own. */
export function notify<T extends vscode.MessageItem>(level: Level, text: string, ...buttons: T[]): Thenable<T | undefined> {
  const { showInformationMessage: info, showWarningMessage: warning, showErrorMessage: error } = vscode.window;
  return { info, warning, error }[level](unlinked(text), ...buttons);
}

/** Notifications, prompts and progress turn `[text](command:…)` into a link that runs the command. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
