import * as vscode from "vscode";
import type { NewTask } from "@protocol";
import { messageOf, type Repository } from "../core/repository";
import { icon } from "../core/tree";
import { dotted } from "../core/words";
import { openDocument } from "./documents";
import { newGoal, pickGoal } from "./goals";

const goalButton = { iconPath: icon("milestone"), tooltip: "Choose a Goal" };
const afterButton = { iconPath: icon("link"), tooltip: "Choose the Tasks That Come First" };

/** Asks for a task in one line, until it is added or the user leaves. An empty line opens the whole form instead. */
export async function addTask(repository: Repository, goal?: string): Promise<void> {
  const want: NewTask = { prompt: "", goal };
  let refusal: string | undefined;
  for (;;) {
    const ending = await askLine(repository, want, refusal);
    refusal = undefined;
    if (!ending) return;
    if (ending === goalButton) want.goal = await chooseGoal(repository, want.goal);
    else if (ending === afterButton) want.after = await chooseEarlier(repository, want.after);
    else if (want.prompt.trim() === "") return openDocument(repository, { kind: "new", id: newForm(), goal: want.goal });
    else {
      refusal = await repository.request("lanehand/task/addEach", want).then(() => undefined, messageOf);
      if (!refusal) return;
    }
  }
}

function newForm(): string {
  return crypto.randomUUID().slice(0, 8);
}

/** Puts what is typed into `want`. It returns the button that was pressed, or nothing if the user has left. */
async function askLine(repository: Repository, want: NewTask, refusal?: string) {
  const { goals } = await repository.request("lanehand/board", {});
  const box = vscode.window.createInputBox();
  const after = want.after?.length ? `after ${want.after.join(", ")}` : undefined;
  box.title = dotted("New Task", goals.find(({ id }) => id === want.goal)?.title, after);
  box.placeholder = "What should be done?";
  box.prompt = "A pasted list makes a task of each item. Leave this empty to write a longer task.";
  box.value = oneLine(want.prompt);
  box.validationMessage = refusal;
  box.buttons = [goalButton, afterButton];
  box.ignoreFocusOut = true;
  box.show();
  const ending = await new Promise<vscode.QuickInputButton | "accepted" | undefined>((resolve) => {
    box.onDidTriggerButton(resolve);
    box.onDidAccept(() => resolve("accepted"));
    box.onDidHide(() => resolve(undefined));
  });
  const { value } = box;
  box.dispose();
  if (ending && oneLine(value) !== oneLine(want.prompt)) want.prompt = await withLines(value);
  return ending;
}

/** The box joins pasted lines, so those of a list are taken from the clipboard. */
async function withLines(value: string): Promise<string> {
  if (!/^\s*([-*+]|\d+[.)])\s/.test(value)) return value;
  const copied = await vscode.env.clipboard.readText();
  return oneLine(copied) === oneLine(value) ? copied : value;
}

function oneLine(text: string): string {
  return text.trim().replaceAll(/\s+/g, " ");
}

async function chooseGoal(repository: Repository, now?: string): Promise<string | undefined> {
  const picked = await pickGoal(repository, () => true, { label: "$(add) New Goal…", id: "+" }, { label: "No goal", id: "" });
  return (picked?.goal === "+" ? await newGoal(repository) : picked?.goal) ?? now;
}

async function chooseEarlier(repository: Repository, now: string[] = []): Promise<string[]> {
  const sections = ["plan", "execute", "review"] as const;
  const pages = await Promise.all(sections.map((section) => repository.request("lanehand/task/list", { section, limit: 1000 })));
  const items = pages
    .flatMap(({ tasks }) => tasks)
    .map(({ id, title, state }) => ({ id, label: `${id} ${title}`, description: state, picked: now.includes(id) }));
  const picked = await vscode.window.showQuickPick(items, { canPickMany: true, title: "Which tasks must reach review first?" });
  return picked?.map(({ id }) => id) ?? now;
}
