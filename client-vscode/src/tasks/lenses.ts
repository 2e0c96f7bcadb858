import * as vscode from "vscode";
import type { TaskAction } from "@protocol";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { belongsTo, type DocumentName, nameOf, taskScheme } from "./address";
import type { Boards } from "./boards";

/** Puts what can be done next above the first line of a task's or a plan's document. */
export function registerLenses(context: Context, boards: Boards): void {
  const changed = context.own(new vscode.EventEmitter<void>());
  boards.onDidChange(() => changed.fire());
  context.on("lanehand/questionsChanged", () => changed.fire());
  const provideCodeLenses = async ({ uri }: vscode.TextDocument) => {
    const name = nameOf(uri);
    const repository = context.folders.find((folder) => belongsTo(uri, folder));
    const commands = repository && name ? await commandsOf(repository, name) : [];
    return commands.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  };
  context.own(
    vscode.languages.registerCodeLensProvider(
      { scheme: taskScheme },
      { provideCodeLenses, onDidChangeCodeLenses: changed.event },
    ),
  );
}

const buttons: Partial<Record<TaskAction, [title: string, command: string]>> = {
  seen: ["Mark as Seen", "seen"],
  ready: ["Mark Ready", "ready"],
  draft: ["Back to Draft", "draft"],
  queue: ["Queue…", "queue"],
  start: ["Start Now", "start"],
  retry: ["Retry", "retry"],
  review: ["Review", "review"],
  message: ["Send a Message…", "message"],
};

async function commandsOf(repository: Repository, { kind, id }: DocumentName): Promise<vscode.Command[]> {
  if (kind === "new") return [{ title: "Save as Draft", command: "workbench.action.files.save" }];
  if (kind === "goal") return [{ title: "Each task of this goal is told what you write here.", command: "" }];
  if (kind === "plan") {
    const question = repository.state?.questions.find((open) => open.kind === "plan" && open.task === id);
    return (question?.options ?? []).map((option) => ({
      title: option.label,
      command: "lanehand.question.reply",
      arguments: [{ repository, question }, option],
    }));
  }
  const { actions, session } = await repository.request("lanehand/task/get", { id });
  const offered = actions.map((action) => buttons[action]).filter((button) => button !== undefined);
  if (kind === "details" && actions.includes("edit")) offered.unshift(["Edit", "edit"]);
  if (kind === "task" && actions.includes("edit")) offered.push(["Mode and Context…", "options"]);
  if (session) offered.push(["Show Conversation", "conversation"]);
  return offered.map(([title, name]) => ({ title, command: `lanehand.task.${name}`, arguments: [{ repository, task: id }] }));
}
