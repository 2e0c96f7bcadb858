import * as vscode from "vscode";
import type { Choice, TaskOptions } from "@protocol";
import { icon } from "../core/tree";
import { saveDocuments } from "./documents";
import type { Subject } from "./rows";

/** Changes the mode of some tasks, or the conversation that they run in. The ticks are those of the first. */
export async function pickOptions({ repository, task: id = "" }: Subject, all: Subject[]): Promise<void> {
  const ids = all.flatMap(({ task }) => task ?? []);
  await saveDocuments(repository, ids);
  const choices = await repository.request("lanehand/task/choices", { id });
  const group = (option: "mode" | "context", offered: Choice[]): (vscode.QuickPickItem & { change?: TaskOptions })[] => [
    { label: option, kind: vscode.QuickPickItemKind.Separator },
    ...offered.map(({ id, name, description }) => ({
      label: name,
      description,
      change: { [option]: id },
      iconPath: icon(id === choices[option] ? "check" : "blank"),
    })),
  ];
  const items = [...group("mode", choices.modes), ...group("context", choices.contexts)];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: `How should ${ids.join(", ")} run?` });
  if (!picked) return;
  for (const each of ids) {
    const { files, agent, model, mode, context, priority } = await repository.request("lanehand/task/get", { id: each });
    const options = { files, agent, model, mode, context, priority, ...picked.change };
    await repository.request("lanehand/task/update", { id: each, options });
  }
}
