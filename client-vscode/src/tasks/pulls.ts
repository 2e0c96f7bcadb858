import * as vscode from "vscode";
import type { CheckState, Pull } from "@protocol";
import type { Context } from "../core/context";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { icon, type Row } from "../core/tree";
import { count, dotted, firstLine } from "../core/words";
import { pickBranch } from "./branches";
import { pickFrom, pickRepository, subjectCommand } from "./pick";
import { asking, browse, publish } from "./publish";
import { noteRow, type Subject, warning } from "./rows";

/** From a forge's issues to its pull requests. */
export function registerPulls(context: Context): void {
  const pickAny = async (repository: Repository) => {
    const branch = await pickBranch(repository, "Which branch should be published?");
    return branch ? { repository, branch } : undefined;
  };
  subjectCommand(context, "publish", pickAny, publish);
  const command = (name: string, run: (repository: Repository, target?: string) => unknown) =>
    subjectCommand(context, `pull.${name}`, pickPull, ({ repository, branch }) => run(repository, branch));
  command("fix", async (repository, target) => {
    const { id, title } = await asking(() => repository.request("lanehand/pull/fix", { target }));
    void notify("info", `Queued ${id}: ${title}`);
  });
  command("seen", (repository, target) => repository.request("lanehand/pull/seen", { target }));
  command("refresh", (repository, target) => asking(() => repository.request("lanehand/pull/get", { target })));
  command("open", async (repository, target) => {
    const pull = (await repository.request("lanehand/pull/list", {})).find(({ branch }) => branch === target);
    if (pull) await browse(pull.url);
  });
  context.command("task.import", async (given?: Partial<Subject>) => {
    const repository = given?.repository ?? (await pickRepository(context));
    if (repository) await importIssues(repository, given?.goal);
  });
}

async function pickPull(repository: Repository): Promise<Subject | undefined> {
  const pulls = await asking(() => repository.request("lanehand/pull/list", {}));
  const items = pulls.map(({ number, title, text, branch }) => ({ label: `#${number} ${title}`, description: text, branch }));
  const picked = await pickFrom(items, "Which pull request?", "Nothing has been published yet.");
  return picked && { repository, branch: picked.branch };
}

async function importIssues(repository: Repository, goal?: string): Promise<void> {
  const open = await asking(() => repository.request("lanehand/issue/list", {}));
  const items = open
    .filter(({ task }) => !task)
    .map(({ number, title = "", author }) => ({ label: `#${number} ${title}`, description: author, number }));
  if (items.length === 0) throw new Error("There is no open issue that has no task yet.");
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "Which issues should become drafts?",
    canPickMany: true,
  });
  if (!picked?.length) return;
  const issues = picked.map(({ number }) => String(number));
  const tasks = await asking(() => repository.request("lanehand/issue/import", { issues, goal }));
  void notify("info", `Made ${count(tasks.length, "draft")}: ${tasks.map(({ id }) => id).join(", ")}.`);
}

const checkIcons: Record<CheckState, [name: string, colour?: string]> = {
  pending: ["watch"],
  passed: ["pass", "testing.iconPassed"],
  failed: ["error", "problemsErrorIcon.foreground"],
  skipped: ["circle-slash", "disabledForeground"],
};

const pullIcons = { open: "git-pull-request", merged: "git-merge", closed: "git-pull-request-closed" };

/** A pull request, over the checks that have not passed and what its reviewers have written. */
export function pullRow(repository: Repository, pull: Pull, list: string): Row & Subject {
  const { number, title, text, branch, state, checks, remarks, actions } = pull;
  const open = checks.filter((check) => check.state !== "passed" && check.state !== "skipped");
  const children = [
    ...open.map((check) => noteRow(dotted(check.name, check.text), icon(...checkIcons[check.state]))),
    ...remarks.filter((remark) => remark.text).map((remark) => noteRow(`${remark.author}: ${remark.text}`, icon("comment"))),
  ];
  return {
    repository,
    branch,
    id: `${list} pull ${number} ${children.length > 0}`,
    label: `#${number}`,
    description: firstLine(text),
    tooltip: [title, branch, text].join("\n"),
    iconPath: icon(pullIcons[state], actions.length > 0 ? warning : undefined),
    contextValue: ["pull", ...actions].join(" "),
    children: state === "open" ? children : [],
  };
}
