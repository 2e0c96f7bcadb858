import * as vscode from "vscode";
import type { Queue, QueueAction, QueueChanges, Worker } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { count, dotted } from "../core/words";
import { pickAgent } from "../sessions/pickers";
import { pickBranch, tellMade } from "./branches";
import { pickFrom, pickRepository, subjectCommand } from "./pick";
import { idOf, workerFacts, type Subject } from "./rows";

export function registerQueueCommands(context: Context): void {
  const command = (name: string, action: QueueAction | undefined, run: (repository: Repository, id: string) => unknown) =>
    subjectCommand(
      context,
      `queue.${name}`,
      (repository) => pickQueue(repository, action),
      (subject) => run(subject.repository, idOf(subject)),
    );

  context.command("queue.new", async () => {
    const repository = await pickRepository(context);
    if (repository) await newQueue(repository);
  });
  command("settings", undefined, async (repository, id) => {
    const queue = (await repository.request("lanehand/board", {})).queues.find((other) => other.id === id);
    if (queue) await configure(repository, queue);
  });
  command("pause", "pause", (repository, id) => repository.request("lanehand/queue/save", { id, paused: true }));
  command("resume", "resume", (repository, id) => repository.request("lanehand/queue/save", { id, paused: false }));
  command("switchAgent", "switchAgent", async (repository, id) => {
    const agent = await pickAgent(repository, `Which agent goes on with ${id}?`);
    if (agent) await repository.request("lanehand/queue/save", { id, agent });
  });
  command("remove", "remove", (repository, id) => repository.request("lanehand/queue/remove", { id }));
}

export async function pickQueue(repository: Repository, action?: QueueAction): Promise<Subject | undefined> {
  const { queues } = await repository.request("lanehand/board", {});
  const fitting = queues.filter(({ actions }) => !action || actions.includes(action));
  const picked = await pickFrom(fitting.map(queueItem), "Which queue?", "No queue allows that now.");
  return picked && { repository, queue: picked.id };
}

/** Offers the user's own queues, and a new one. */
export async function pickQueueFor(repository: Repository, ids: string[]): Promise<string | undefined> {
  const { queues } = await repository.request("lanehand/board", {});
  const items = [...queues.filter(({ managed }) => !managed).map(queueItem), { id: "", label: "$(add) New Queue…" }];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: `Which queue should run ${ids.join(", ")}?` });
  return picked?.id === "" ? newQueue(repository, `Queue ${ids.join(", ")} Here`) : picked?.id;
}

function queueItem({ id, open, inReview, paused }: Queue) {
  return { id, label: id, description: dotted(paused && "paused", count(open, "task"), inReview > 0 && `${inReview} in review`) };
}

/** Returns its name, unless the user backed out. */
async function newQueue(repository: Repository, done?: string): Promise<string | undefined> {
  const id = await vscode.window.showInputBox({
    title: "New Queue",
    placeHolder: "Its name, such as main",
    ignoreFocusOut: true,
  });
  return id ? configure(repository, await repository.request("lanehand/queue/save", { id: id.trim() }), done) : undefined;
}

/** Shows a queue's settings until the user is done. Each change is stored at once. */
async function configure(repository: Repository, queue: Queue, done = "Done"): Promise<string | undefined> {
  const { id, agent, manual, here, branch, worker } = tellMade(queue);
  const { workers = [] } = await repository.request("lanehand/board", {});
  const chooseBranch = async () => ({ branch: await pickBranch(repository, `Which branch is ${id} for?`, "None of its own") });
  const chooseAgent = async () => ({ agent: await pickAgent(repository, `Which agent runs ${id}?`, agent) });
  const items: (vscode.QuickPickItem & { change?: () => Omit<QueueChanges, "id"> | Promise<Omit<QueueChanges, "id">> })[] = [
    { label: `$(check) ${done}` },
    { label: `$(hubot) Agent: ${agent ?? "the usual one"}`, description: "choose another", change: chooseAgent },
    {
      label: `$(play) Starts tasks: ${manual ? "when you say so" : "one after another"}`,
      description: manual ? "switch to auto-advance" : "switch to manual start",
      change: () => ({ manual: !manual }),
    },
    {
      label: `$(git-branch) Works in: ${here ? "your own checkout" : "a worktree"}`,
      description: here ? "switch to a worktree" : "switch to your own checkout",
      change: () => ({ here: !here }),
    },
    {
      label: `$(git-commit) Commits on: ${branch ?? "the branch that a task is queued from"}`,
      description: "choose another",
      change: chooseBranch,
    },
  ];
  if (worker || workers.length > 0) {
    const change = async () => ({ worker: await pickWorker(workers, id) });
    items.push({ label: `$(vm) Runs on: ${worker ?? "this machine"}`, description: "choose another", change });
  }
  const picked = await vscode.window.showQuickPick(items, { title: `Queue ${id}`, ignoreFocusOut: true });
  if (!picked?.change) return picked && id;
  return configure(repository, await repository.request("lanehand/queue/save", { id, ...(await picked.change()) }), done);
}

/** Returns "" for this machine. */
async function pickWorker(workers: Worker[], queue: string): Promise<string | undefined> {
  const others = workers.map((worker) => ({ id: worker.id, label: worker.id, description: workerFacts(worker) }));
  const items = [{ id: "", label: "This machine" }, ...others];
  return (await vscode.window.showQuickPick(items, { placeHolder: `Where does ${queue} run?` }))?.id;
}
