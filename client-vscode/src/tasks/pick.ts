import * as vscode from "vscode";
import type { TaskQuery } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { rowArgument } from "../core/tree";
import { dotted } from "../core/words";
import { stateIcon, type Subject } from "./rows";

/** Registers a command for the clicked row and those selected with it. From the palette, `pick` asks what it is for. */
export function subjectCommand(
  context: Context,
  name: string,
  pick: (repository: Repository) => Promise<Subject | undefined>,
  run: (subject: Subject, all: Subject[]) => unknown,
): void {
  context.command(name, async (...args: [Subject?, (Partial<Subject> | undefined)[]?]) => {
    let subject = rowArgument(args.slice(0, 1) as Subject[]);
    const repository = subject ? undefined : await pickRepository(context);
    if (repository) subject = await pick(repository);
    if (!subject) return;
    const selected = args[1]?.includes(subject) ? args[1] : [subject];
    const alike = selected.filter(
      (other): other is Subject => other?.repository === subject.repository && !other.queue === !subject.queue,
    );
    await run(subject, alike);
  });
}

export async function pickRepository(context: Context): Promise<Repository | undefined> {
  const { repositories } = context;
  if (repositories.length < 2) return repositories[0] ?? context.pickFolder();
  const items = repositories.map((repository) => ({ repository, label: repository.name, description: repository.state?.root }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Which repository?" }))?.repository;
}

/** Offers a list, or says that it is empty. */
export async function pickFrom<T extends vscode.QuickPickItem>(
  items: T[],
  placeHolder: string,
  none: string,
): Promise<T | undefined> {
  if (items.length > 0) return vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true });
  void notify("info", none);
  return undefined;
}

/** The server searches as the user types, so the list stays short however many tasks there are. */
export function pickTask(context: Context, repository: Repository, query: TaskQuery): Promise<Subject | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { id: string }>();
  const search = coalesce(async () => {
    const { tasks, total } = await repository.request("lanehand/task/list", { ...query, search: picker.value, limit: 100 });
    picker.busy = false;
    picker.placeholder = total > 0 ? "Which task? Type to search." : "No task allows that now.";
    picker.items = tasks.map(({ id, title, state, queue }) => ({
      id,
      label: `${id} ${title}`,
      description: dotted(state, queue),
      iconPath: stateIcon(state),
      alwaysShow: true,
    }));
  });
  picker.onDidChangeValue(() => context.quietly(search));
  picker.busy = true;
  picker.show();
  void context.attempt(search);
  return new Promise<Subject | undefined>((resolve) => {
    picker.onDidAccept(() => picker.selectedItems[0] && resolve({ repository, task: picker.selectedItems[0].id }));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => {
    picker.dispose();
  });
}
