import * as vscode from "vscode";
import type { UndoKind } from "@protocol";
import type { Context } from "../core/context";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { icon } from "../core/tree";
import { count, dotted, moment } from "../core/words";

export function registerUndo(context: Context): void {
  context.command("undo", async () => {
    const folder = await context.pickFolder();
    if (!folder) return;
    const steps = (await folder.request("lanehand/undo/list", {})).filter(({ undone }) => !undone);
    if (steps.length === 0) {
      void notify("info", "There is nothing to undo.");
      return;
    }
    const items = steps.map(({ id, kind, title, paths, at }) => ({
      id,
      label: title,
      iconPath: icon(icons[kind]),
      description: dotted(count(paths.length, "file"), moment(at)),
      detail: paths.slice(0, 10).join(", "),
    }));
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: "Which step do you want to undo? Later edits are kept.",
      matchOnDetail: true,
    });
    if (picked) await undo(context, folder, picked.id);
  });
}

/** Reports a step, with a button that takes it back. */
export async function offerUndo(context: Context, repository: Repository, text: string, step: string | undefined): Promise<void> {
  const picked = await notify("info", text, ...(step ? [{ title: "Undo", step }] : []));
  if (picked) await context.attempt(() => undo(context, repository, picked.step));
}

async function undo(context: Context, repository: Repository, id: string): Promise<void> {
  const step = await repository.request("lanehand/undo", { id });
  void offerUndo(context, repository, step.title, step.id);
}

const icons: Record<UndoKind, string> = {
  turn: "comment-discussion",
  verdict: "diff",
  finish: "git-commit",
  landing: "git-merge",
  undo: "discard",
};
