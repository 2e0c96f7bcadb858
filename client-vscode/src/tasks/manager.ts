import * as vscode from "vscode";
import type { Manager, ManagerChange } from "@protocol";
import type { Context } from "../core/context";
import { notify, working } from "../core/messages";
import type { Repository } from "../core/repository";
import { icon, type Row, rowArgument } from "../core/tree";
import { count, dotted, moment } from "../core/words";
import type { Boards, Overview } from "./boards";
import { showConversation } from "./commands";
import { saveDocuments } from "./documents";
import { newGoal, pickGoal } from "./goals";
import { pickFrom, pickRepository } from "./pick";
import { noteRow, type Subject, warning } from "./rows";
import { Section } from "./section";

/** The Manager: its switch, what it is doing, and its changes with their reasons. */
export function registerManager(context: Context, boards: Boards): void {
  const section = new Section(context, boards, "manager", rowsOf);
  const states = () => [...new Set(boards.all.map(({ manager }) => stateOf(manager)))].join(" ");
  context.when("manager", states, boards.onDidChange);
  boards.onDidChange(() => (section.view.description = states().replace(" ", ", ")));

  async function rowsOf({ repository, manager }: Overview): Promise<Row[]> {
    const changes = await repository.request("lanehand/manager/changes", {});
    if (!manager || (!manager.enabled && !manager.detail && changes.length === 0)) return [];
    const rows = await section.first(`${repository.folder} changes`, changes, (change) => changeRow(repository, change));
    return [statusRow(repository, manager), ...rows];
  }

  const command = (name: string, run: (repository: Repository) => unknown) =>
    context.command(`manager.${name}`, async () => {
      const repository = await pickRepository(context);
      if (repository) await run(repository);
    });
  command("on", (repository) => repository.request("lanehand/manager/switch", { on: true }));
  command("off", (repository) => repository.request("lanehand/manager/switch", { on: false }));
  command("split", async (repository) => {
    const picked = await pickGoal(repository, () => true, { label: "$(add) New Goal…", id: "" });
    await split({ repository, goal: picked?.goal === "" ? await newGoal(repository) : picked?.goal });
  });
  context.command("goal.split", (...args: Subject[]) => {
    const subject = rowArgument(args);
    return subject && split(subject);
  });
  command("ask", async (repository) => {
    const placeHolder = "Why is T12 not running?";
    const text = await vscode.window.showInputBox({ title: "Ask the Manager", placeHolder, ignoreFocusOut: true });
    if (text) await showConversation(repository, (await repository.request("lanehand/manager/talk", { text })).session);
  });
  context.command("manager.conversation", showConversation);
  context.command("manager.revert", async (...args: Change[]) => {
    const { repository, change } = rowArgument(args) ?? (await pickChange(context)) ?? {};
    if (change) await repository?.request("lanehand/manager/revert", { id: change });
  });
}

function stateOf(manager?: Manager): string {
  if (manager?.stopped) return "stopped";
  return manager?.enabled ? "on" : "off";
}

interface Change {
  repository: Repository;
  change: string;
}

async function split({ repository, goal }: Subject): Promise<void> {
  if (!goal) return;
  const choices = [
    { label: "Make the Tasks Ready", description: "they run while the Manager is on", draft: false },
    { label: "Leave Them as Drafts", description: "to read them first", draft: true },
  ];
  const picked = await vscode.window.showQuickPick(choices, { title: `Split ${goal} into Tasks` });
  if (!picked) return;
  await saveDocuments(repository, [goal]);
  const tasks = await working(`The Manager is splitting ${goal}…`, (cancel) =>
    repository.request("lanehand/manager/split", { goal, draft: picked.draft }, cancel),
  );
  void notify("info", `The Manager split ${goal} into ${count(tasks.length, "task")}.`);
}

async function pickChange(context: Context): Promise<Change | undefined> {
  const repository = await pickRepository(context);
  if (!repository) return undefined;
  const items = (await repository.request("lanehand/manager/changes", {}))
    .filter(revertible)
    .map(({ id, text, reason }) => ({ repository, change: id, label: text, detail: reason }));
  return pickFrom(items, "Which change do you want to take back?", "The Manager has made no change that can be reverted now.");
}

function revertible({ reverted, stands }: ManagerChange): boolean {
  return !reverted && !stands;
}

function statusRow(repository: Repository, { enabled, stopped, detail, session }: Manager): Row {
  if (stopped) {
    const resume = { label: "Resume", iconPath: icon("play"), command: { title: "Resume", command: "lanehand.manager.on" } };
    const row = { id: `${repository.folder} stopped`, label: "Stopped", description: detail, tooltip: detail };
    return { ...row, iconPath: icon("debug-pause", warning), children: [resume] };
  }
  return {
    id: `${repository.folder} status`,
    label: enabled ? "On" : "Off",
    description: detail ?? (enabled ? "runs ready tasks" : "ready tasks wait"),
    tooltip: detail,
    iconPath: icon("hubot", enabled ? "testing.iconPassed" : "disabledForeground"),
    command: session ? { title: "Show", command: "lanehand.manager.conversation", arguments: [repository, session] } : undefined,
  };
}

function changeRow(repository: Repository, change: ManagerChange): Row & Change {
  const { id, text, reason, by, at, reverted, stands } = change;
  const fate = reverted ? "Reverted" : stands && `Cannot be reverted: ${stands}`;
  return {
    repository,
    change: id,
    id: `${repository.folder} ${id}`,
    label: text,
    description: reverted ? "reverted" : reason,
    tooltip: [text, reason, fate, dotted(id, `by the ${by}`, moment(at))].filter(Boolean).join("\n"),
    iconPath: reverted ? icon("discard", "disabledForeground") : icon(by === "agent" ? "sparkle" : "list-ordered"),
    contextValue: revertible(change) ? "change revert" : "change",
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    children: [noteRow(reason, icon("info")), ...(fate ? [noteRow(fate, icon(reverted ? "discard" : "lock"))] : [])],
  };
}
