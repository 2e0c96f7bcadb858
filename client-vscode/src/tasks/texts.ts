import type { TaskDetail, TaskText } from "@protocol";
import type { Repository } from "../core/repository";
import { dotted, moment } from "../core/words";
import type { DocumentName } from "./address";
import { after } from "./rows";
import { cost, duration, tokens } from "./words";

export async function readText(repository: Repository, { kind, id, goal }: DocumentName): Promise<TaskText> {
  switch (kind) {
    case "new":
      return repository.request("lanehand/task/document", { goal });
    case "task":
    case "plan":
      return repository.request("lanehand/task/document", { id, plan: kind === "plan" });
    case "goal":
      return unversioned((await repository.request("lanehand/board", {})).goals.find((other) => other.id === id)?.description);
    case "details":
      return unversioned(details(await repository.request("lanehand/task/get", { id })));
  }
}

export async function writeText(
  repository: Repository,
  { kind, id }: DocumentName,
  text: string,
  version?: string,
): Promise<TaskText> {
  if (kind === "goal")
    return unversioned((await repository.request("lanehand/goal/save", { id, description: text })).description);
  return repository.request("lanehand/task/save", kind === "new" ? { text } : { id, plan: kind === "plan", text, version });
}

function unversioned(text = ""): TaskText {
  return { text, version: text };
}

function details(task: TaskDetail): string {
  const { result = {} } = task;
  const list = (lines: (string | false | undefined)[] = []) =>
    lines.flatMap((line) => (line ? [`- ${line.replaceAll("\n", "\n  ")}`] : [])).join("\n");
  const facts = list([
    `State: ${dotted(task.state, task.detail)}`,
    task.queue && `Queue: ${dotted(task.queue, task.agent, task.model, task.mode && `${task.mode} mode`, after(task))}`,
    task.branch && `Branch: ${task.branch}`,
    result.tests && `Tests: ${result.tests}`,
    result.commit && `Commit: ${result.commit}`,
    task.result && `Ran: ${dotted(duration(result.milliseconds ?? 0), tokens(result.usage), cost(result.usage))}`,
    result.finished !== undefined && `Finished: ${moment(result.finished)}`,
    task.link && `From: ${task.link}`,
    task.filedBy && `Filed by: ${task.filedBy}`,
    ...task.notes,
  ]);
  const parts = {
    Summary: result.summary,
    Flags: list(result.flags),
    Changed: list(result.changed),
    Plan: task.plan,
    Request: task.prompt,
  };
  const headed = Object.entries(parts).flatMap(([heading, text]) => (text ? [`## ${heading}`, text] : []));
  return `${[`# ${task.id} ${task.title}`, facts, ...headed].join("\n\n")}\n`;
}
