import * as vscode from "vscode";
import type { Asked, Context } from "../core/context";
import { notify } from "../core/messages";
import { count, firstLine } from "../core/words";
import { reply } from "../tasks/answer";

/** A notification cuts longer text off, and nobody should allow what they cannot read. */
const longestAnswerable = 200;

/** Announces questions that are not on screen: one notification, and no other until its question is settled. */
export function registerQuestions(context: Context): void {
  let announced: string | undefined;
  /** Those that the user has been told of. Answering them elsewhere must not bring a notification for each next one. */
  let known = new Set<string>();
  const key = ({ repository, question }: Asked) => `${repository.folder} ${question.id}`;

  function check(): void {
    const open = context.questions;
    if (context.questionsInView) known = new Set(open.map(key));
    if (open.some((asked) => key(asked) === announced)) return;
    const { inView } = context;
    const unseen = open.filter(({ repository, question }) => inView?.repository !== repository || inView.id !== question.session);
    const first = unseen.find((asked) => !known.has(key(asked)));
    announced = first && key(first);
    if (!first) return;
    known = new Set(unseen.map(key));
    void context.attempt(async () => {
      // Whoever answers in a notification gets the next question the same way.
      if (!(await announce(context, first, unseen.length - 1))) return;
      known = new Set([key(first)]);
      check();
    });
  }
  context.onDidChange(check);
}

/** Says whether the user picked an answer. */
async function announce(context: Context, asked: Asked, others: number): Promise<boolean> {
  const { repository, question } = asked;
  const session = repository.session(question.session);
  const readable = question.text.length <= longestAnswerable && !question.text.includes("\n");
  const text = [
    question.task && `${question.task}:`,
    readable ? question.text : firstLine(question.text),
    others > 0 && `(and ${count(others, "more question")})`,
  ];
  // An answer that stores rules is given where the rules are shown.
  const answers = question.options.filter(({ rules }) => readable && !rules?.length);
  const buttons = [...answers.map((option) => ({ title: option.label, option })), { title: "Show", option: undefined }];

  const picked = await notify("warning", text.filter(Boolean).join(" "), ...buttons);
  if (picked?.option) await reply(asked, picked.option);
  else if (picked && session && !question.task) await context.reveal(repository, session.id);
  else if (picked) await vscode.commands.executeCommand("lanehand.tasks.questions.focus");
  return picked?.option !== undefined;
}
