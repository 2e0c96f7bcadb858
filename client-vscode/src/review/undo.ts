import * as vscode from "vscode";
import type { UndoKind, UndoStep } from "@protocol";
import type { Context } from "../core/context";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { icon } from "../core/tree";
import { count, dotted, moment } from "../core/words";

export function registerUndo(context: Context): void {
  context.folderCommand("undo", async (folder) => {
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
    if (picked) await undo(context, folder, [picked.id]);
  });
}

/** Reports some steps, given in the order that they were made, with a button that takes them all back. */
export async function offerUndo(
  context: Context,
  repository: Repository,
  text: string,
  steps: (string | undefined)[],
  button: Button = "Undo",
): Promise<void> {
  const ids = steps.filter((step) => step !== undefined);
  if (await notify("info", text, ...(ids.length > 0 ? [{ title: button }] : [])))
    await context.attempt(() => undo(context, repository, ids, button === "Undo" ? "Redo" : "Undo"));
}

type Button = "Undo" | "Redo";

/** `back` names the button that takes this back in its turn. */
async function undo(context: Context, repository: Repository, ids: string[], back: Button = "Redo"): Promise<void> {
  const made: UndoStep[] = [];
  try {
    for (const id of ids.toReversed()) made.push(await repository.request("lanehand/undo", { id }));
  } finally {
    const text = dotted(...made.flatMap(({ title, note }) => [title, note]));
    if (made.length > 0)
      void offerUndo(
        context,
        repository,
        text,
        made.map(({ id }) => id),
        back,
      );
  }
}

const icons: Record<UndoKind, string> = {
  rewind: "history",
  turn: "comment-discussion",
  verdict: "diff",
  finish: "git-commit",
  landing: "git-merge",
  undo: "discard",
};
