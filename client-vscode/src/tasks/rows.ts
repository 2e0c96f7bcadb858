import type { Queue, Task, TaskState, Worker, WorkerState } from "@protocol";
import type { Repository } from "../core/repository";
import { icon, type Row } from "../core/tree";
import { clip, dotted, firstLine, moment } from "../core/words";

/** What a command acts on: one task, goal or queue, by its id. */
export interface Subject {
  repository: Repository;
  task?: string;
  goal?: string;
  queue?: string;
  /** For publishing, and for what is done to a pull request. */
  branch?: string;
}

export function idOf({ task, goal, queue }: Subject): string {
  return task ?? goal ?? queue ?? "";
}

/** `facts` follow the title. The id comes first, since that is how tasks name each other. */
export function taskRow(repository: Repository, task: Task, ...facts: (string | false | undefined)[]): Row & Subject {
  const subject = { repository, task: task.id };
  return {
    ...subject,
    label: `${task.id} ${task.title}`,
    description: dotted(...facts),
    tooltip: clip(
      [task.title, dotted(task.id, task.state, task.queue, forBranch(task), after(task)), task.detail, task.result?.summary]
        .filter(Boolean)
        .join("\n"),
      2000,
    ),
    iconPath: task.blocked ? icon("warning", warning) : stateIcon(task.state),
    contextValue: ["task", ...task.actions, task.session ? "conversation" : ""].join(" "),
    command: { title: "Show", command: "lanehand.task.show", arguments: [subject] },
  };
}

export function queueRow(
  repository: Repository,
  queue: Queue,
  ...facts: (string | false | undefined)[]
): Row & Subject & { id: string } {
  const settings = dotted(
    queue.managed && "the Manager's",
    queue.agent,
    forBranch(queue),
    queue.manual ? "manual start" : "auto-advance",
    queue.here ? "works in your checkout" : "works in a worktree",
    queue.worker && `on ${queue.worker}`,
  );
  const resumes = queue.resumes ? `Resumes ${moment(queue.resumes)}` : undefined;
  return {
    repository,
    queue: queue.id,
    id: `${repository.folder} queue ${queue.id}`,
    label: queue.id,
    description: dotted(...facts),
    tooltip: [queue.id, settings, queue.detail, resumes, queue.dir].filter(Boolean).join("\n"),
    iconPath: queue.paused ? icon("debug-pause", warning) : icon(queue.managed ? "hubot" : "list-ordered"),
    contextValue: ["lane", ...queue.actions].join(" "),
  };
}

export function workerRow(repository: Repository, worker: Worker): Row & { id: string } {
  return {
    id: `${repository.folder} worker ${worker.id}`,
    label: worker.id,
    description: dotted(workerFacts(worker), firstLine(worker.detail)),
    tooltip: clip([`The worker ${worker.id}`, workerFacts(worker), worker.detail].filter(Boolean).join("\n"), 2000),
    iconPath: icon(...workerLooks[worker.state]),
  };
}

export function workerFacts({ state, running, slots }: Worker): string {
  return dotted(state, slots ? `${running} of ${slots} running` : running > 0 && `${running} running`);
}

/** A line of someone's text beneath a row. Its hover has the rest. */
export function noteRow(text: string, iconPath: Row["iconPath"]): Row {
  return { label: firstLine(text), tooltip: clip(text, 2000), iconPath };
}

export function forBranch({ branch }: { branch?: string }): string | undefined {
  return branch && `for ${branch}`;
}

export function after(task: Task): string | undefined {
  return task.after?.length ? `after ${task.after.join(", ")}` : undefined;
}

export function stateIcon(state: TaskState) {
  return icon(...looks[state]);
}

export const warning = "problemsWarningIcon.foreground";

const looks: Record<TaskState, [name: string, colour?: string]> = {
  draft: ["circle-large-outline"],
  ready: ["circle-large-filled", "charts.blue"],
  queued: ["watch"],
  running: ["loading~spin"],
  waiting: ["question", warning],
  review: ["diff-multiple"],
  done: ["pass", "testing.iconPassed"],
  failed: ["error", "problemsErrorIcon.foreground"],
  dismissed: ["circle-slash", "disabledForeground"],
};

const workerLooks: Record<WorkerState, [name: string, colour?: string]> = {
  idle: ["vm"],
  connecting: ["loading~spin"],
  connected: ["vm-active"],
  unreachable: ["debug-disconnect", warning],
};
