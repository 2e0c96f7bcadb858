import * as vscode from "vscode";
import type { Goal, SharedPlan, SharedTask, TaskQuery } from "@protocol";
import type { Context } from "../core/context";
import { messageOf, type Repository } from "../core/repository";
import { icon, type Row } from "../core/tree";
import { badge, clip, count, dotted } from "../core/words";
import type { Boards, Overview } from "./boards";
import { dragging } from "./dragging";
import { pullRow } from "./pulls";
import { after, noteRow, stateIcon, taskRow, warning } from "./rows";
import { foldAt, layouts, Section } from "./section";

/** Plan: Incoming, then drafts and ready tasks by goal or as a list, then other people's plans. */
export function registerPlan(context: Context, boards: Boards): void {
  const section = new Section(context, boards, "plan", rowsOf, dragging(context, "plan"));
  const layout = layouts(context, "plan", ["byGoal", "asList"], section.redraw);
  boards.onDidChange(() => {
    const [planned, incoming] = [boards.count("plan"), boards.listed("incoming").length];
    section.view.description = dotted(planned > 0 && count(planned, "task"), incoming > 0 && `${incoming} incoming`);
    section.view.badge = badge(incoming, count(incoming, "incoming task"));
  });

  // Shared plans are files, which the board's changes say nothing about.
  const shared = new Map<Repository, SharedPlan[]>();
  const forget = () => {
    shared.clear();
    section.redraw();
  };
  const files = context.own(vscode.workspace.createFileSystemWatcher("**/.lanehand/**"));
  for (const onEvent of [files.onDidCreate, files.onDidChange, files.onDidDelete, context.onDidLoad])
    context.own(onEvent(forget));
  context.command("tasks.plan.openShared", async (file: string) => {
    await vscode.window.showTextDocument(vscode.Uri.file(file));
    await vscode.commands.executeCommand("workbench.action.files.setActiveEditorReadonlyInSession");
  });

  async function rowsOf(overview: Overview): Promise<Row[]> {
    const parts = await Promise.all([
      incomingRows(overview),
      layout() === "byGoal" ? goalRows(overview) : [],
      tasks(overview, { section: "plan", goal: layout() === "byGoal" ? "-" : undefined }),
      sharedRows(overview),
    ]);
    return parts.flat();
  }

  async function tasks(overview: Overview, query: TaskQuery): Promise<Row[]> {
    const { repository, board } = overview;
    const titles = new Map(query.goal ? [] : board.goals.map(({ id, title }) => [id, title]));
    const { rows } = await section.tasks(overview, `${repository.folder} ${query.section} ${query.goal}`, query, (task) =>
      taskRow(repository, task, task.state, after(task), task.detail, titles.get(task.goal ?? "")),
    );
    return rows;
  }

  async function incomingRows(overview: Overview): Promise<Row[]> {
    const filed = overview.board.counts.incoming ?? 0;
    if (filed === 0) return [];
    const id = `${overview.repository.folder} incoming`;
    const row = { id, label: "Incoming", description: `${filed} filed by agents`, iconPath: icon("inbox", "charts.blue") };
    return [await section.group(row, "unfolded", () => tasks(overview, { section: "incoming" }))];
  }

  function goalRows(overview: Overview): Promise<Row[]> {
    const { repository, board } = overview;
    const rank = (goal: Goal) => (finished(goal) && !goal.publishable && goal.pull?.state !== "open" ? 2 : Number(goal.later));
    const goals = board.goals.toSorted((a, b) => rank(a) - rank(b));
    return section.first(`${repository.folder} goals`, goals, (goal, index) => {
      const row = goalRow(repository, goal);
      if (!goal.actions.includes("queue") && !goal.pull) return row;
      return section.group(row, goal.later ? "folded" : foldAt(index), async () => [
        ...(goal.pull ? [pullRow(repository, goal.pull, row.id)] : []),
        ...(await tasks(overview, { section: "plan", goal: goal.id })),
      ]);
    });
  }

  async function sharedRows({ repository }: Overview): Promise<Row[]> {
    try {
      const plans = shared.get(repository) ?? (await repository.request("lanehand/plan/shared", {}));
      shared.set(repository, plans);
      return await section.first(`${repository.folder} shared`, plans, ({ developer, tasks }, index) => {
        const id = `${repository.folder} shared ${index} ${developer}`;
        const row = {
          id,
          label: developer,
          description: `shared, read-only · ${count(tasks.length, "task")}`,
          iconPath: icon("account"),
        };
        return section.group(row, "folded", () => section.first(id, openFirst(tasks), sharedRow));
      });
    } catch (error) {
      return [noteRow(`Cannot read the shared plans: ${messageOf(error)}`, icon("warning", warning))];
    }
  }
}

function finished({ total, done }: Goal): boolean {
  return total > 0 && done === total;
}

function goalRow(repository: Repository, goal: Goal) {
  return {
    repository,
    goal: goal.id,
    branch: goal.branch,
    id: `${repository.folder} goal ${goal.id}`,
    label: goal.title,
    description: dotted(
      goal.later && "set aside",
      goal.total > 0 ? `${goal.done} of ${goal.total} done` : "no tasks yet",
      goal.branch,
    ),
    tooltip: clip([`${goal.id} ${goal.title}`, goal.description].filter(Boolean).join("\n\n"), 2000),
    iconPath: finished(goal) ? stateIcon("done") : goal.later ? icon("history", "disabledForeground") : icon("milestone"),
    contextValue: ["goal", ...goal.actions, goal.later ? "later" : "now", goal.publishable ? "publish" : ""].join(" "),
  };
}

function openFirst(tasks: SharedTask[]): SharedTask[] {
  const ended = ({ state }: SharedTask) => Number(state === "done" || state === "dismissed");
  return tasks.toSorted((a, b) => ended(a) - ended(b));
}

function sharedRow({ title, state, goal, summary, file }: SharedTask): Row {
  return {
    label: title,
    description: dotted(state, goal),
    tooltip: clip([title, summary].filter(Boolean).join("\n\n"), 2000),
    iconPath: state === "running" ? icon("play") : stateIcon(state),
    command: { title: "Open", command: "lanehand.tasks.plan.openShared", arguments: [file] },
  };
}
