import * as vscode from "vscode";
import type { TaskAction, TaskCommand } from "@protocol";
import type { Context } from "../core/context";
import { waiting } from "../core/messages";
import type { Repository } from "../core/repository";
import { addTask } from "./add";
import { pickBranch, tellMade } from "./branches";
import { openDocument, saveDocuments } from "./documents";
import { pickGoal } from "./goals";
import { pickOptions } from "./options";
import { pickRepository, pickTask, subjectCommand } from "./pick";
import { pickQueueFor } from "./queues";
import { idOf, type Subject } from "./rows";

/** What can be done to a task. A goal's row, and a queue's, share those commands that the server takes their ids for. */
export function registerTaskCommands(context: Context): void {
  const command = (name: string, action: TaskAction | undefined, run: (subject: Subject, all: Subject[]) => unknown) =>
    subjectCommand(context, `task.${name}`, (repository) => pickTask(context, repository, { action }), run);

  context.command("task.new", async (given?: Partial<Subject>) => {
    const repository = given?.repository ?? (await pickRepository(context));
    if (repository) await addTask(repository, given?.goal);
  });
  command("show", undefined, async ({ repository, task: id = "" }) => {
    const { actions, result } = await repository.request("lanehand/task/get", { id });
    await openDocument(repository, { kind: actions.includes("edit") && !result ? "task" : "details", id });
  });
  command("edit", "edit", ({ repository, task: id = "" }) => openDocument(repository, { kind: "task", id }));

  for (const action of ["seen", "ready", "draft", "start", "cancel", "retry", "dismiss"] as const) {
    command(action, action, ({ repository }, all) => act(repository, { action, ids: all.map(idOf) }));
  }
  command("queue", "queue", ({ repository }, all) => enqueue(repository, all.map(idOf)));
  command("moveUp", "start", (subject) => moveBefore(subject, -1));
  command("moveDown", "start", (subject) => moveBefore(subject, 2));
  command("setGoal", "edit", async ({ repository }, all) => {
    const picked = await pickGoal(repository, () => true, { label: "No goal", id: "" });
    if (!picked) return;
    for (const { task } of all) if (task) await repository.request("lanehand/task/update", { id: task, goal: picked.goal });
  });
  command("onto", undefined, async ({ repository }, all) => {
    const onto = await pickBranch(repository, "Which branch should it be committed on?", "None of its own");
    if (onto === undefined) return;
    for (const { task } of all) if (task) tellMade(await repository.request("lanehand/task/update", { id: task, onto }));
  });
  command("options", "edit", pickOptions);
  command("message", "message", async ({ repository, task = "" }) => {
    const text = await vscode.window.showInputBox({
      title: `Send ${task} a Message`,
      prompt: "Its agent gets it at once if it can, and otherwise after its present turn.",
      ignoreFocusOut: true,
    });
    if (text) await act(repository, { action: "message", ids: [task], text });
  });

  command("conversation", undefined, async ({ repository, task: id = "" }) => {
    const { session } = await repository.request("lanehand/task/get", { id });
    if (!session) throw new Error(`${id} has not started, so it has no conversation yet.`);
    await showConversation(repository, session);
  });
  command("openWindow", "open", async (subject) => {
    await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(await workOf(subject)), { forceNewWindow: true });
  });
  command("openTerminal", "open", async (subject) => {
    vscode.window.createTerminal({ name: idOf(subject), cwd: await workOf(subject) }).show();
  });
}

/** What runs is what is on screen, so unsaved edits to tasks are saved first. */
export async function act(repository: Repository, command: TaskCommand): Promise<void> {
  await saveDocuments(repository, command.ids);
  await repository.request("lanehand/task/do", command);
}

/** Asks which queue tasks or goals go to. */
export async function enqueue(repository: Repository, ids: string[]): Promise<void> {
  const queue = await pickQueueFor(repository, ids);
  if (queue) await act(repository, { action: "queue", ids, queue });
}

/** Opens a conversation in a tab, so that the panel stays in view. */
export async function showConversation(repository: Repository, id: string): Promise<void> {
  if (!repository.session(id)) await repository.load();
  const session = repository.session(id);
  if (!session) throw new Error(`The conversation ${id} is no longer kept.`);
  await vscode.commands.executeCommand("lanehand.conversation.openInEditor", { repository, session });
}

/** Puts a task ahead of the one that is `offset` places from it, or last. */
async function moveBefore({ repository, task: id = "" }: Subject, offset: number): Promise<void> {
  const { queue } = await repository.request("lanehand/task/get", { id });
  const { tasks } = await repository.request("lanehand/task/list", { section: "execute", queue });
  const at = tasks.findIndex((task) => task.id === id) + offset;
  if (at >= 0) await act(repository, { action: "queue", ids: [id], queue, before: tasks[at]?.id });
}

async function workOf({ repository, task, queue }: Subject): Promise<string> {
  if (task) {
    const opened = await waiting(`Getting the work of ${task} ready…`, repository.request("lanehand/task/open", { id: task }));
    return opened.dir;
  }
  const dir = (await repository.request("lanehand/board", {})).queues.find(({ id }) => id === queue)?.dir;
  if (!dir) throw new Error(`The queue ${queue} has no worktree yet. It gets one with its first task.`);
  return dir;
}
