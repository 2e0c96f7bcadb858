import type { Question } from "@protocol";
import type { Context } from "../core/context";
import { failedWith, notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { count } from "../core/words";

/** A notification cuts longer text off, and nobody should allow what they cannot read. */
const longestAnswerable = 200;

/** Announces questions that are not on screen: one notification, and no other until its question is settled. */
export function registerQuestions(context: Context): void {
  let announced: Asked | undefined;
  context.onDidChange(() => {
    const open = context.repositories.flatMap((repository) =>
      (repository.state?.questions ?? []).map((question) => ({ repository, question })),
    );
    if (open.some(({ repository, question }) => repository === announced?.repository && question.id === announced.question.id))
      return;
    const { inView } = context;
    const unseen = open.filter(({ repository, question }) => inView?.repository !== repository || inView.id !== question.session);
    const first = (announced = unseen[0]);
    if (first) void context.attempt(() => announce(context, first, unseen.length - 1));
  });
}

interface Asked {
  repository: Repository;
  question: Question;
}

async function announce(context: Context, { repository, question }: Asked, others: number): Promise<void> {
  const session = repository.session(question.session);
  const text = `${question.text}${others > 0 ? ` (and ${count(others, "more question")})` : ""}`;
  const readable = question.text.length <= longestAnswerable && !question.text.includes("\n");
  // An answer that stores rules is given where the rules are shown.
  const answers = question.options.filter(({ rules }) => !session || (readable && !rules?.length));
  const buttons = [
    ...answers.map(({ label, reply }) => ({ title: label, reply })),
    ...(session ? [{ title: "Show", reply: undefined }] : []),
  ];

  const picked = await notify("warning", text, ...buttons);
  if (!picked) return;
  if (!picked.reply) return context.reveal(repository, session?.id ?? "");
  try {
    await repository.request("lanehand/question/answer", { id: question.id, reply: picked.reply });
  } catch (error) {
    if (!failedWith(error, "NotFound")) throw error;
    void notify("info", "That question was already settled.");
  }
}
