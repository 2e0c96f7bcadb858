import path from "node:path";
import * as vscode from "vscode";
import type { Finished, Task } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { icon, type Row } from "../core/tree";
import { badge, count, dotted } from "../core/words";
import type { ReviewFeature } from "../review";
import { evidenceIcon, isDoubtful } from "../review/evidence";
import { finish } from "../review/finish";
import { offerUndo } from "../review/undo";
import type { Boards, Overview } from "./boards";
import { pickGoal } from "./goals";
import { pickTask, subjectCommand } from "./pick";
import { pullRow } from "./pulls";
import { pickQueue } from "./queues";
import { forBranch, idOf, noteRow, queueRow, type Subject, taskRow, warning } from "./rows";
import { foldAt, Section } from "./section";
import { showUnchanged } from "./unchanged";

const mostFiles = 20;

/** Review: each queue's finished tasks, with what they changed and how their tests went. */
export function registerTaskReview(context: Context, boards: Boards, { reviews, show }: ReviewFeature): void {
  const section = new Section(context, boards, "review", rowsOf);
  boards.onDidChange(() => {
    const waiting = boards.listed("review").filter(({ item }) => item.task).length;
    const pulls = boards.listed("pull").length;
    section.view.description = dotted(waiting > 0 && count(waiting, "task"), pulls > 0 && count(pulls, "pull request"));
    section.view.badge = badge(waiting + pulls, `${section.view.description} to review`);
  });

  async function rowsOf(overview: Overview): Promise<Row[]> {
    const { repository, status } = overview;
    const pulls = [...status.needsYou, ...status.running].flatMap(({ pull }) => pull ?? []);
    return [...(await queueRows(overview)), ...pulls.map((pull) => pullRow(repository, pull, repository.folder))];
  }

  function queueRows(overview: Overview): Promise<Row[]> {
    const { repository, board } = overview;
    const queues = board.queues.filter(({ inReview }) => inReview > 0);
    return section.first(`${repository.folder} queues`, queues, (queue, index) => {
      const row = queueRow(repository, queue, count(queue.inReview, "task"));
      const query = { section: "review", queue: queue.id } as const;
      const rowOf = (task: Task) => reviewRow(repository, task);
      return section.group(row, foldAt(index), async () => (await section.tasks(overview, row.id, query, rowOf)).rows);
    });
  }

  /** The queue being walked, and the review whose end opens its next. */
  let walk: { repository: Repository; queue?: string; review: string } | undefined;
  async function reviewNext({ repository, queue }: Subject): Promise<void> {
    walk = undefined;
    const [first] = (await repository.request("lanehand/task/list", { section: "review", queue, limit: 1 })).tasks;
    if (!first) {
      await vscode.commands.executeCommand("lanehand.tasks.review.focus");
      return;
    }
    const open = await review(repository, first.id);
    if (open) walk = { repository, queue, review: open.review.id };
  }
  async function review(repository: Repository, id: string, file?: string) {
    const { fileCount } = await repository.request("lanehand/review/show", { id });
    if (fileCount > 0) return show(repository, id, file);
    // Its notification may stay for long, and must not hold up the command.
    void context.attempt(() => showUnchanged(repository, id));
    return undefined;
  }
  reviews.finished.event((closed) => {
    const last = walk;
    if (last && closed.is(last.repository, last.review)) void context.attempt(() => reviewNext(last));
  });

  const forTask = (action: "review" | "commit", run: (subject: Subject, all: Subject[]) => unknown) =>
    subjectCommand(context, `task.${action}`, (repository) => pickTask(context, repository, { action }), run);
  const forQueue = (action: "review" | "commit", run: (subject: Subject, all: Subject[]) => unknown) =>
    subjectCommand(context, `queue.${action}`, (repository) => pickQueue(repository, action), run);
  forTask("review", ({ repository, task = "", file }: Subject & { file?: string }) => review(repository, task, file));
  forQueue("review", reviewNext);
  forTask("commit", ({ repository }, all) => commit(context, repository, all));
  forQueue("commit", ({ repository }, all) => commit(context, repository, all));
  const pickCommittable = (repository: Repository) => pickGoal(repository, ({ actions }) => actions.includes("commit"));
  subjectCommand(context, "goal.commit", pickCommittable, (goal) => commit(context, goal.repository, [goal]));
}

async function commit(context: Context, repository: Repository, subjects: Subject[]): Promise<void> {
  const isChosen = ({ id, goal, queue }: Task) =>
    subjects.some((subject) => (subject.queue ? subject.queue === queue : [id, goal].includes(idOf(subject))));
  const inReview = async () => (await repository.request("lanehand/task/list", { section: "review" })).tasks.filter(isChosen);
  const tasks = await inReview();
  if (tasks.length === 0) throw new Error(`Nothing of ${subjects.map(idOf).join(", ")} is in review any more.`);
  const detail = tasks
    .flatMap((task) => [
      `${task.id} ${task.title}: ${dotted(task.result?.tests ?? "not tested", forBranch(task), task.detail)}`,
      ...(task.result?.flags ?? []),
    ])
    .join("\n");
  const goal = tasks.length > 1 ? subjects[0]?.goal : undefined;
  const agreed = await vscode.window.showWarningMessage(
    `Commit ${count(tasks.length, "task")} without review?`,
    { modal: true, detail },
    "Commit",
    ...(goal ? ["Squash into One Commit"] : []),
  );
  if (!agreed) return;
  if (goal && agreed !== "Commit") {
    if ((await inReview()).length !== tasks.length) throw new Error(`${goal} has changed meanwhile, so nothing was committed.`);
    const closed = await finish(context, repository, { id: goal, squash: true, unreviewed: true });
    if (closed) void offerUndo(context, repository, closed.text, [closed.undo]);
    return;
  }
  const landed: Finished[] = [];
  try {
    // One at a time: a queue's id would also land a task that reached review while a dialog was open.
    for (const { id } of tasks) {
      if (!(await inReview()).some((other) => other.id === id)) continue;
      const closed = await finish(context, repository, { id, unreviewed: true });
      if (!closed) break;
      landed.push(closed);
    }
  } finally {
    const report = dotted(...landed.map(({ text }) => text));
    if (landed.length > 0)
      void offerUndo(
        context,
        repository,
        report,
        landed.map(({ undo }) => undo),
      );
  }
}

function reviewRow(repository: Repository, task: Task): Row {
  const { summary, tests = "not tested", testState, flags = [], changed = [] } = task.result ?? {};
  const open = (file?: string) => ({
    title: "Review",
    command: "lanehand.task.review",
    arguments: [{ repository, task: task.id, file }],
  });
  const files = changed.slice(0, mostFiles).map((file) => ({
    label: path.posix.basename(file),
    description: file.includes("/") && path.posix.dirname(file),
    tooltip: file,
    resourceUri: vscode.Uri.from({ scheme: "lanehand-changed", path: `/${file}` }),
    iconPath: vscode.ThemeIcon.File,
    command: open(file),
  }));
  const left = changed.length - files.length;
  return {
    ...taskRow(repository, task, changed.length > 0 ? count(changed.length, "file") : "no changes", forBranch(task)),
    ...(isDoubtful(testState) && { iconPath: evidenceIcon(testState) }),
    children: [
      ...(task.detail ? [noteRow(task.detail, icon("warning", warning))] : []),
      ...(summary ? [noteRow(summary, icon("note"))] : []),
      ...(changed.length > 0 ? [noteRow(tests, evidenceIcon(testState))] : []),
      ...flags.map((flag) => noteRow(flag, icon("warning", warning))),
      ...files,
      ...(left > 0 ? [{ label: `and ${count(left, "more file")}`, iconPath: icon("ellipsis"), command: open() }] : []),
    ],
  };
}
