import type { Queue, Task } from "@protocol";
import type { Context } from "../core/context";
import type { Row } from "../core/tree";
import { badge, count, dotted, firstLine } from "../core/words";
import type { Boards, Overview } from "./boards";
import { dragging } from "./dragging";
import { queueRow, taskRow, workerRow } from "./rows";
import { foldAt, layouts, Section } from "./section";

/** Execute: each queue with its tasks in order, or what all of them run now and next. */
export function registerExecute(context: Context, boards: Boards): void {
  const section = new Section(
    context,
    boards,
    "execute",
    (overview) => (layout() === "byQueue" ? byQueue(overview) : upNext(overview)),
    dragging(context, "execute"),
  );
  const describe = () => {
    const open = boards.count("execute");
    section.view.description = layout() === "upNext" ? "Up Next" : dotted(open > 0 && count(open, "task"));
    const stuck = boards.listed("failed").filter(({ item }) => item.task).length + boards.listed("stalled").length;
    section.view.badge = badge(stuck, `${stuck} failed or paused`);
  };
  const layout = layouts(context, "execute", ["byQueue", "upNext"], () => {
    describe();
    section.redraw();
  });
  boards.onDidChange(describe);

  async function byQueue(overview: Overview): Promise<Row[]> {
    const { repository, board } = overview;
    const queues = await section.first(`${repository.folder} queues`, board.queues, (queue, index) => {
      const row = queueRow(repository, queue, ...queueFacts(queue));
      if (queue.open === 0) return row;
      const rowOf = (task: Task) => taskRow(repository, task, progress(task));
      const query = { section: "execute", queue: queue.id } as const;
      return section.group(row, foldAt(index), async () => (await section.tasks(overview, row.id, query, rowOf)).rows);
    });
    return [...queues, ...(board.workers ?? []).map((worker) => workerRow(repository, worker))];
  }

  async function upNext(overview: Overview): Promise<Row[]> {
    const { repository } = overview;
    const rowOf = (task: Task) => taskRow(repository, task, task.queue, progress(task));
    return (await section.tasks(overview, `${repository.folder} next`, { section: "upNext" }, rowOf)).rows;
  }
}

function queueFacts({ paused, detail, open, manual, here, worker, agent }: Queue) {
  return [
    paused && (firstLine(detail) || "paused"),
    open > 0 ? count(open, "task") : "idle",
    manual && "manual",
    here && "here",
    worker && `on ${worker}`,
    agent,
    !paused && firstLine(detail),
  ];
}

function progress({ state, detail }: Task): string {
  if (state === "waiting") return "needs your answer";
  return state === "failed" ? dotted(state, firstLine(detail)) : firstLine(detail) || state;
}
