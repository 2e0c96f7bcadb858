import path from "node:path";
import * as vscode from "vscode";
import type { Context } from "../core/context";

/** The part of the git extension's API that we use. */
interface Git {
  repositories: { rootUri: vscode.Uri }[];
  onDidOpenRepository: vscode.Event<{ rootUri: vscode.Uri }>;
}

function within(inner: vscode.Uri, outer: vscode.Uri): boolean {
  return `${inner.fsPath}${path.sep}`.startsWith(`${outer.fsPath}${path.sep}`);
}

/** Source Control opens every worktree that it finds. It would count a task's work as the user's, and offer to discard it. */
export function keepWorktreesOutOfSourceControl(context: Context): void {
  const close = ({ rootUri }: { rootUri: vscode.Uri }) => {
    // A window that was opened on a task's work keeps it.
    const opened = vscode.workspace.workspaceFolders?.some(({ uri }) => within(uri, rootUri));
    const ours = context.folders.some(({ state }) => state && within(rootUri, vscode.Uri.file(state.worktrees)));
    if (ours && !opened) context.quietly(async () => vscode.commands.executeCommand("git.close", rootUri));
  };
  context.quietly(async () => {
    await context.ready;
    const extension = await vscode.extensions
      .getExtension<{ enabled: boolean; getAPI(version: 1): Git }>("vscode.git")
      ?.activate();
    if (!extension?.enabled) return;
    const git = extension.getAPI(1);
    context.own(git.onDidOpenRepository(close));
    git.repositories.forEach(close);
  });
}
