import * as vscode from "vscode";
import type { Goal, TaskAction } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { pickBranch, tellMade } from "./branches";
import { act, enqueue } from "./commands";
import { openDocument } from "./documents";
import { pickFrom, pickRepository, subjectCommand } from "./pick";
import { idOf, type Subject } from "./rows";

export function registerGoalCommands(context: Context): void {
  const command = (name: string, fits: (goal: Goal) => boolean, run: (repository: Repository, id: string) => unknown) =>
    subjectCommand(
      context,
      `goal.${name}`,
      (repository) => pickGoal(repository, fits),
      (subject) => run(subject.repository, idOf(subject)),
    );
  const any = () => true;
  const allows = (action: TaskAction) => (goal: Goal) => goal.actions.includes(action);

  context.command("goal.new", async () => {
    const repository = await pickRepository(context);
    if (repository) await newGoal(repository);
  });
  command("ready", allows("ready"), (repository, id) => act(repository, { action: "ready", ids: [id] }));
  command("queue", allows("queue"), (repository, id) => enqueue(repository, [id]));
  for (const [name, later] of Object.entries({ later: true, now: false })) {
    command(
      name,
      (goal) => goal.later !== later,
      (repository, id) => repository.request("lanehand/goal/save", { id, later }),
    );
  }
  command("branch", any, async (repository, id) => {
    const branch = await pickBranch(repository, `Which branch should ${id} be committed on?`, "None of its own");
    if (branch !== undefined) tellMade(await repository.request("lanehand/goal/save", { id, branch }));
  });
  command("describe", any, (repository, id) => openDocument(repository, { kind: "goal", id }));
  command("rename", any, async (repository, id) => {
    const value = (await repository.request("lanehand/board", {})).goals.find((goal) => goal.id === id)?.title;
    const title = await vscode.window.showInputBox({ title: "Rename Goal", value });
    if (title) await repository.request("lanehand/goal/save", { id, title });
  });
  command("remove", any, async (repository, id) => {
    const detail = "Its description is deleted. Its tasks stay, under no goal.";
    if (await vscode.window.showWarningMessage(`Remove the goal ${id}?`, { modal: true, detail }, "Remove"))
      await repository.request("lanehand/goal/remove", { id });
  });
}

export async function newGoal(repository: Repository): Promise<string | undefined> {
  const title = await vscode.window.showInputBox({
    title: "New Goal",
    placeHolder: "What should be achieved?",
    ignoreFocusOut: true,
  });
  return title ? (await repository.request("lanehand/goal/save", { title })).id : undefined;
}

export async function pickGoal(
  repository: Repository,
  fits: (goal: Goal) => boolean,
  ...others: { label: string; id: string }[]
): Promise<Subject | undefined> {
  const { goals } = await repository.request("lanehand/board", {});
  const items = [...goals.filter(fits).map(({ id, title }) => ({ id, label: title, description: id })), ...others];
  const picked = await pickFrom(items, "Which goal?", "No goal allows that now.");
  return picked && { repository, goal: picked.id };
}
