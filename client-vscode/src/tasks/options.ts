import * as vscode from "vscode";
import type { Mode, TaskContext, TaskOptions } from "@protocol";
import { icon } from "../core/tree";
import { saveDocuments } from "./documents";
import type { Subject } from "./rows";

/** Changes the mode of some tasks, or the conversation that they run in. The ticks are those of the first. */
export async function pickOptions({ repository, task: id = "" }: Subject, all: Subject[]): Promise<void> {
  const ids = all.flatMap(({ task }) => task ?? []);
  await saveDocuments(repository, ids);
  const [task, agents, { queues }] = await Promise.all([
    repository.request("lanehand/task/get", { id }),
    repository.request("lanehand/agent/list", {}),
    repository.request("lanehand/board", {}),
  ]);
  const named = task.agent ?? queues.find((queue) => queue.id === task.queue)?.agent;
  const modes = agents.find((agent) => (named ? agent.id === named : agent.default))?.modes ?? [];
  const { mode: present = "auto", context: conversation = "new" } = task;
  const item = (label: string, description: string | undefined, ticked: boolean, change: TaskOptions) => ({
    label,
    description,
    change,
    iconPath: icon(ticked ? "check" : "blank"),
  });
  const items: (vscode.QuickPickItem & { change?: TaskOptions })[] = [
    { label: "mode", kind: vscode.QuickPickItemKind.Separator },
    ...modes
      .filter((mode) => mode.id !== "chat")
      .map((mode) =>
        item(mode.name, mode.id === "plan" ? planning : mode.description, mode.id === present, { mode: mode.id as Mode }),
      ),
    { label: "context", kind: vscode.QuickPickItemKind.Separator },
    ...contexts.map(([context, label, description]) => item(label, description, context === conversation, { context })),
  ];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: `How should ${ids.join(", ")} run?` });
  if (!picked) return;
  for (const each of ids) {
    const { files, agent, model, mode, context, priority } = await repository.request("lanehand/task/get", { id: each });
    const options = { files, agent, model, mode, context, priority, ...picked.change };
    await repository.request("lanehand/task/update", { id: each, options });
  }
}

const planning = "Writes a plan first, for you to edit and approve";

const contexts: [TaskContext, label: string, description: string][] = [
  ["new", "New session", "Knows nothing of earlier tasks, and costs least"],
  ["reuse", "Reuse the session", "Goes on from the queue's last task"],
  ["compact", "Compact, then reuse", "For a session that has grown long"],
];
