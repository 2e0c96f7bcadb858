import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { ErrorCode, type Level, type Notice } from "@protocol";
import { remedies } from "./remedies";
import { messageOf } from "./repository";
import { withQuotes } from "./words";

/** Shows a notice with its remedy as a button. The arguments go to the remedy's command. */
export async function showNotice({ level, text, remedy }: Notice, ...args: unknown[]): Promise<void> {
  const picked = await notify(level, text, ...(remedy ? [remedies[remedy]] : []));
  if (picked) await vscode.commands.executeCommand(picked.command, ...args);
}

export async function showError(error: unknown): Promise<void> {
  if (failedWith(error, "Cancelled")) return;
  await showNotice({ level: "error", text: sentenceOf(error), remedy: failedWith(error, "NeedsSetup") ? "setup" : undefined });
}

/** The server words errors for a terminal, where they follow a prefix. A first word that is a name or a path stays as it is. */
export function sentenceOf(error: unknown): string {
  return messageOf(error).replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

export function failedWith(error: unknown, code: keyof typeof ErrorCode): boolean {
  return error instanceof ResponseError && error.code === ErrorCode[code];
}

/** Shows a notification. Use it for any text that is not our own. */
export function notify<T extends vscode.MessageItem>(level: Level, text: string, ...buttons: T[]): Thenable<T | undefined> {
  const { showInformationMessage: info, showWarningMessage: warning, showErrorMessage: error } = vscode.window;
  return { info, warning, error }[level](unlinked(withQuotes(text)), ...buttons);
}

/** Notifications, prompts and progress turn `[text](command:…)` into a link that runs the command. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Work that is over sooner gets no message. The editor shows three a second at most, and would drop the one with the result. */
const quickWork = 1000;

/** Shows progress, if the work takes a while. */
export async function waiting<T>(title: string, work: Promise<T>): Promise<T> {
  const ended = work.catch(() => undefined);
  const show = () => void vscode.window.withProgress({ title, location: vscode.ProgressLocation.Notification }, () => ended);
  const timer = setTimeout(show, quickWork);
  await ended;
  clearTimeout(timer);
  return work;
}

/** Shows progress that the user can cancel. `ours` follows the title, and may hold links. */
export async function working<T>(title: string, work: (cancel: vscode.CancellationToken) => Promise<T>, ours = ""): Promise<T> {
  const options = {
    title: `${unlinked(title)} ${ours}`.trim(),
    location: vscode.ProgressLocation.Notification,
    cancellable: true,
  };
  return vscode.window.withProgress(options, (_, cancel) => work(cancel));
}
