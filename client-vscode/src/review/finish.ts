import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Finish, Finished } from "@protocol";
import type { Context } from "../core/context";
import { failedWith, waiting } from "../core/messages";
import type { Repository } from "../core/repository";
import { count } from "../core/words";
import { askInDialog } from "../tasks/answer";
import { askInEditor, leftOpen, type Subject } from "./ask";
import type { Reviews } from "./store";
import { offerUndo } from "./undo";

export function registerFinish(context: Context, reviews: Reviews): void {
  async function start(options: Partial<Finish>): Promise<void> {
    if (!(await mayDropTyping())) return;
    const open = await reviews.settled();
    const { id, revision } = open.review;
    const closed = await finish(context, open.repository, { id, revision, ...options }).finally(reviews.refresh);
    if (!closed) return;
    void offerUndo(context, open.repository, closed.text, [closed.undo]);
    reviews.finished.fire(open);
  }
  // A finish may wait long in a tab, and must not hold up that of another review.
  const command = (name: string, run: () => unknown) =>
    context.command(`review.${name}`, run, () => [reviews.active?.repository, reviews.active?.review.id]);
  // The server decides between committing and sending; the two names let each button say which it will be.
  for (const name of ["finish", "commit", "send"]) command(name, () => start({}));
  registerFinishButton(context, reviews);
  context.quietly(() => resume(context, reviews));
  command("keep", () => start({ noCommit: true }));
  command("commitWithMessage", async () => {
    const message = await vscode.window.showInputBox({
      title: "Commit the Review",
      placeHolder: "Commit message",
      ignoreFocusOut: true,
    });
    if (message) await start({ message });
  });
}

/** What is typed into a comment's box is stored nowhere, and goes when its review closes. */
async function mayDropTyping(): Promise<boolean> {
  const boxes = vscode.window.visibleTextEditors
    .map(({ document }) => document)
    .filter(({ uri }) => uri.scheme === "comment" && uri.authority === "lanehand");
  const detail = boxes.flatMap((box) => box.getText().trim() || []).join("\n\n");
  const message = "You have typed a comment, and not added it.";
  return !detail || Boolean(await vscode.window.showWarningMessage(message, { modal: true, detail }, "Go On Without It"));
}

/** Toolbars have only icons, so the status bar says in words what finishing will do. */
function registerFinishButton(context: Context, reviews: Reviews): void {
  const item = context.own(vscode.window.createStatusBarItem("finish", vscode.StatusBarAlignment.Left, -1));
  item.name = "Lanehand Review";
  reviews.onDidChange(() => {
    const { actions = [], unsent = 0, pending = 0, accepted = 0, title, branch } = reviews.active?.review ?? {};
    const kept = pending + accepted;
    const onto = branch ? ` on ${branch}` : "";
    const offers = [
      { action: "send", text: `$(send) Send ${count(unsent, "comment")}` },
      { action: "commit", text: kept > 0 ? `$(git-commit) Commit ${count(kept, "hunk")}${onto}` : "$(check) Finish review" },
      { action: "keep", text: "$(check) Finish review" },
    ] as const;
    const offer = offers.find(({ action }) => actions.includes(action));
    if (offer) Object.assign(item, { text: offer.text, tooltip: title, command: `lanehand.review.${offer.action}` }).show();
    else item.hide();
  });
}

/** Finishes a review, and follows the user's choices until it is done or they stop. Returns the outcome if the review closed. */
export async function finish(context: Context, repository: Repository, request: Finish): Promise<Finished | undefined> {
  const finishing = waiting("Finishing the review…", repository.request("lanehand/review/finish", request));
  const finished = await finishing.catch((error: unknown) => offerRework(context, repository, request, error));
  if (!finished) return undefined;
  if (finished.sent) {
    await context.reveal(repository, finished.sent.session);
    return undefined;
  }
  if (finished.outcome === "committed" || finished.outcome === "kept") return finished;
  return goOn(context, repository, { id: randomUUID(), folder: repository.folder, finished });
}

/** A task that conflicts has become a question, whose choices are offered in place of the error. */
async function offerRework(context: Context, repository: Repository, { id }: Finish, error: unknown): Promise<undefined> {
  const questions = failedWith(error, "Conflict") ? await repository.request("lanehand/question/list", {}) : [];
  const question = questions.find(({ kind, task }) => kind === "conflict" && task === id);
  if (!question) throw error;
  void context.attempt(() => askInDialog({ repository, question }, "Nothing was committed."));
  return undefined;
}

async function goOn(context: Context, repository: Repository, subject: Subject): Promise<Finished | undefined> {
  const next = await chooseNext(context, subject);
  return next && finish(context, repository, next);
}

/** Offers the choices again in tabs from before a reload. The server refuses one whose review has moved since. */
async function resume(context: Context, reviews: Reviews): Promise<void> {
  await context.ready;
  for (const subject of await leftOpen(context)) {
    const repository = context.folderOf(vscode.Uri.parse(subject.folder));
    if (!repository) continue;
    void context.attempt(async () => {
      const closed = await goOn(context, repository, subject).finally(reviews.refresh);
      if (closed) await offerUndo(context, repository, closed.text, [closed.undo]);
    });
  }
}

async function chooseNext(context: Context, subject: Subject): Promise<Finish | undefined> {
  const { outcome, text, message = "", output = "", patch = "", paths = [], next } = subject.finished;
  const ask = (name: string, language: string, content: string) =>
    askInEditor(context, subject, { name, language, content, text, steps: next });
  switch (outcome) {
    case "confirm": {
      // As git-commit, the tab would get the git extension's own Commit button, which only closes it.
      const answer = await ask("Commit message", "plaintext", message);
      if (answer?.content.trim() === "")
        throw new Error("The commit message is empty, so nothing was committed. Finish the review again, and write one.");
      return answer && { ...answer.step.finish, message: answer.content };
    }
    case "hookFailed":
      return (await ask("Output of the commit hook", "log", output))?.step.finish;
    case "testsFailed":
      return (await ask("Failing tests", "markdown", output))?.step.finish;
    case "hookChanged":
      return (await ask("Changes by the commit hooks", "diff", patch))?.step.finish;
    default: {
      const buttons = next.map((step) => ({ ...step, title: step.label }));
      const detail = [text, ...paths.filter((path) => !text.includes(path))].join("\n");
      return (await vscode.window.showWarningMessage("How should this review end?", { modal: true, detail }, ...buttons))?.finish;
    }
  }
}
