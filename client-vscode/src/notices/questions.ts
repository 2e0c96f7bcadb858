import * as vscode from "vscode";
import type { Asked, Context } from "../core/context";
import { unlinked } from "../core/messages";
import { count, firstLine, visible } from "../core/words";
import { reply } from "../tasks/answer";

/** A notification cuts longer text off, and nobody should allow what they cannot read. */
const longestAnswerable = 200;

const key = ({ repository, question }: Asked) => `${repository.folder} ${question.id}`;

/** Announces questions that are not on screen: one notification, which goes when its question is settled. */
export function registerQuestions(context: Context): void {
  let announced: { key: string; close: () => void } | undefined;
  /** Those that the user has been told of. Answering them elsewhere must not bring a notification for each next one. */
  let known = new Set<string>();

  function check(): void {
    const open = context.questions;
    if (context.questionsInView) known = new Set(open.map(key));
    if (open.some((asked) => key(asked) === announced?.key)) return;
    announced?.close();
    const { inView } = context;
    const unseen = open.filter(({ repository, question }) => inView?.repository !== repository || inView.id !== question.session);
    const first = unseen.find((asked) => !known.has(key(asked)));
    announced = first && { key: key(first), close: announce(first, unseen.length - 1) };
    if (first) known = new Set(unseen.map(key));
  }
  context.onDidChange(check);

  context.command("question.pick", async (id: string, answer?: string) => {
    const asked = context.questions.find((open) => key(open) === id);
    const option = asked?.question.options.find((each) => each.reply === answer);
    if (!asked) return;
    if (!option) {
      announced?.close();
      return show(context, asked);
    }
    // Whoever answers in a notification gets the next question the same way.
    known = new Set([id]);
    await reply(asked, option);
  });
}

/** Only a notification of progress can be closed again, and that takes links where others have buttons. */
function announce(asked: Asked, others: number): () => void {
  const { question } = asked;
  // An edit is allowed where its diff is shown, and an answer that stores rules where the rules are.
  const readable = question.text.length <= longestAnswerable && !question.text.includes("\n") && !question.tool?.diffs?.length;
  const answers = question.options.filter(({ rules }) => readable && !rules?.length);
  const link = (title: string, ...args: string[]) =>
    `[${title}](command:lanehand.question.pick?${encodeURIComponent(JSON.stringify([key(asked), ...args])).replaceAll(")", "%29")})`;
  const text = [
    question.task && `${question.task}:`,
    firstLine(question.text),
    others > 0 && `(and ${count(others, "more question")})`,
  ];
  const links = [...answers.map((option) => link(option.label, option.reply)), link("Show")];
  const title = `${unlinked(visible(text.filter(Boolean).join(" ")))} — ${links.join(" · ")}`;
  let close = (): void => undefined;
  const closed = new Promise<void>((resolve) => (close = resolve));
  void vscode.window.withProgress({ title, location: vscode.ProgressLocation.Notification, cancellable: true }, (progress) => {
    progress.report({ increment: 100 });
    return closed;
  });
  return close;
}

async function show(context: Context, { repository, question }: Asked): Promise<void> {
  if (question.session && !question.task) await context.reveal(repository, question.session);
  else await vscode.commands.executeCommand("lanehand.tasks.questions.focus");
}
