import * as vscode from "vscode";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import type { Row } from "../core/tree";
import { act, enqueue } from "./commands";
import { idOf, type Subject } from "./rows";

const mime = "application/vnd.lanehand.tasks";

type View = "plan" | "execute";

interface Dragged {
  from: View;
  folder: string;
  /** Tasks, and goals that stand for theirs. */
  ids: string[];
  tasks: string[];
}

/** Tasks and goals are dragged onto a queue or ahead of one of its tasks; tasks also onto a goal, or back to Plan. */
export function dragging(context: Context, view: View): vscode.TreeDragAndDropController<Row & Partial<Subject>> {
  return {
    dragMimeTypes: [mime],
    dropMimeTypes: [mime, "application/vnd.code.tree.lanehand.tasks.plan", "application/vnd.code.tree.lanehand.tasks.execute"],
    handleDrag(rows, transfer) {
      const moving = rows.filter((row): row is Row & Subject => Boolean(row.task ?? row.goal));
      const repository = moving[0]?.repository;
      if (!repository || moving.some((row) => row.repository !== repository)) return;
      const dragged: Dragged = {
        from: view,
        folder: repository.folder,
        ids: moving.map(idOf),
        tasks: moving.flatMap(({ task }) => task ?? []),
      };
      transfer.set(mime, new vscode.DataTransferItem(JSON.stringify(dragged)));
    },
    handleDrop: (target = {}, transfer) =>
      context.attempt(async () => {
        // From another tree, the editor's empty placeholder of the same type comes first.
        const text = await [...transfer].findLast(([type]) => type === mime)?.[1].asString();
        if (!text) return;
        const dragged = JSON.parse(text) as Dragged;
        const repository = context.repositories.find(({ folder }) => folder === dragged.folder);
        if (!repository || (target.repository ?? repository) !== repository)
          throw new Error("A task cannot move to another repository.");
        if (!dragged.ids.includes(target.task ?? "")) await drops[view](repository, dragged, target);
      }),
  };
}

const drops: Record<View, (repository: Repository, dragged: Dragged, target: Partial<Subject>) => Promise<void>> = {
  async plan(repository, { from, tasks }, target) {
    if (from === "execute") await act(repository, { action: "draft", ids: tasks });
    const beside = target.task && (await repository.request("lanehand/task/get", { id: target.task }));
    const goal = beside ? (beside.goal ?? "") : target.goal;
    if (goal === undefined) return;
    for (const id of tasks) await repository.request("lanehand/task/update", { id, goal });
  },
  async execute(repository, { ids }, { queue, task: before }) {
    if (before) queue = (await repository.request("lanehand/task/get", { id: before })).queue;
    await (queue ? act(repository, { action: "queue", ids, queue, before }) : enqueue(repository, ids));
  },
};
