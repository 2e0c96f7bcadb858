import * as vscode from "vscode";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { openDocument } from "./documents";

/** A task that changed nothing has no diff to review. This shows what its agent reported, and the ways on. */
export async function showUnchanged(repository: Repository, id: string): Promise<void> {
  const { actions } = await repository.request("lanehand/task/get", { id });
  await openDocument(repository, { kind: "details", id });
  const offered = waysOn.filter(({ action }) => actions.includes(action));
  const picked = await notify("info", `${id} has no changes to review.`, ...offered);
  if (picked) await vscode.commands.executeCommand(`lanehand.task.${picked.action}`, { repository, task: id });
}

const waysOn = [
  { action: "message", title: "Send Back…" },
  { action: "commit", title: "Close as Done" },
  { action: "dismiss", title: "Dismiss" },
] as const;
