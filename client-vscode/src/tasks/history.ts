import * as vscode from "vscode";
import type { Task, TaskPage } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { icon, type Row } from "../core/tree";
import { count, dotted } from "../core/words";
import { evidenceIcon, isDoubtful } from "../review/evidence";
import type { Boards, Overview } from "./boards";
import { noteRow, taskRow } from "./rows";
import { Section } from "./section";
import { cost, duration, tokens } from "./words";

/** History: finished tasks, newest first, under their totals. */
export function registerHistory(context: Context, boards: Boards): void {
  let search = "";
  const section = new Section(context, boards, "history", rowsOf);

  async function rowsOf(overview: Overview): Promise<Row[]> {
    const { repository } = overview;
    const query = { section: "history", search } as const;
    const { rows, page } = await section.tasks(overview, `${repository.folder} history`, query, (task) =>
      historyRow(repository, task),
    );
    return page.total > 0 || search ? [totalsRow(page), ...rows] : [];
  }

  const searched = context.own(new vscode.EventEmitter<void>());
  context.when("historySearch", () => search !== "", searched.event);
  const setSearch = (words: string) => {
    search = words.trim();
    section.view.description = search && `with "${search}"`;
    section.redraw();
    searched.fire();
  };
  context.command("tasks.history.search", async () => {
    const placeHolder = "Words of a task's id, text, summary or commit";
    const words = await vscode.window.showInputBox({ title: "Search Task History", placeHolder, value: search });
    if (words === undefined) return;
    setSearch(words);
    await vscode.commands.executeCommand("lanehand.tasks.history.focus");
  });
  context.command("tasks.history.showAll", () => setSearch(""));
}

function totalsRow({ total, milliseconds, usage }: TaskPage): Row {
  if (total === 0) return { label: "No finished task has those words." };
  return { label: dotted(count(total, "task"), duration(milliseconds), tokens(usage), cost(usage)), iconPath: icon("graph") };
}

function historyRow(repository: Repository, task: Task): Row {
  const { summary, tests, testState, commit, milliseconds = 0, usage } = task.result ?? {};
  const facts = dotted(commit?.slice(0, 7), milliseconds > 0 && dotted(duration(milliseconds), tokens(usage)));
  const children = [
    ...[summary, task.detail].flatMap((text) => (text ? [noteRow(text, icon("note"))] : [])),
    ...(tests ? [noteRow(tests, evidenceIcon(testState))] : []),
    ...(facts ? [noteRow(facts, icon(commit ? "git-commit" : "watch"))] : []),
  ];
  const row = taskRow(repository, task, task.state === "dismissed" && task.state, facts);
  // A green tick would hide that it was committed over failing or unfinished tests.
  if (task.state === "done" && isDoubtful(testState)) row.iconPath = evidenceIcon(testState);
  return children.length > 0 ? { ...row, children, collapsibleState: vscode.TreeItemCollapsibleState.Collapsed } : row;
}
