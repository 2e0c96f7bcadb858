import * as vscode from "vscode";
import type { Answer, Option } from "@protocol";
import type { Asked } from "../core/context";
import { failedWith, notify, unlinked } from "../core/messages";
import type { Repository } from "../core/repository";
import { showConversation } from "./commands";
import { openDocument, saveDocuments } from "./documents";
import { clip, dotted, visible } from "../core/words";

/** Gives an answer, and asks for its words first if it has some. */
export async function reply({ repository, question }: Asked, option: Option): Promise<void> {
  const answer: Answer = { id: question.id, reply: option.reply };
  if (option.reply === "text") {
    const choices = question.choices?.map(({ name }) => name).join(", ");
    const prompt = unlinked(clip(dotted(question.text, choices), 1000));
    answer.text = await vscode.window.showInputBox({ title: option.label, prompt, ignoreFocusOut: true });
    if (!answer.text) return;
  }
  try {
    await sendAnswer(repository, answer);
  } catch (error) {
    if (!failedWith(error, "NotFound")) throw error;
    void notify("info", "That question was already settled.");
  }
}

/** The plan that is approved is the one on screen, so its unsaved edits are saved first. */
export async function sendAnswer(repository: Repository, answer: Answer): Promise<void> {
  const question = repository.state?.questions.find(({ id }) => id === answer.id);
  if (question?.kind === "plan" && question.task) await saveDocuments(repository, [question.task]);
  await repository.request("lanehand/question/answer", answer);
}

/** Like `reply`, from a row that cuts its question off: nobody should allow what they cannot read. */
export async function replyFromRow(asked: Asked, option: Option): Promise<void> {
  const { kind, text, why, tool, session } = asked.question;
  if (option.reply !== "deny" && (kind === "permission" || kind === "proceed")) {
    const rules = option.rules?.length ? `Remembers: ${option.rules.join(", ")}` : undefined;
    const detail = visible([text, why, tool?.input, rules].filter(Boolean).join("\n\n"));
    if (session && (detail.length > 1500 || tool?.diffs?.length)) return showQuestion(asked);
    if (!(await vscode.window.showWarningMessage(`${option.label}?`, { modal: true, detail }, option.label))) return;
  }
  await reply(asked, option);
}

/** Shows all of a question: a plan as a document, and the rest in their conversation, or else in a dialog. */
export async function showQuestion(asked: Asked): Promise<void> {
  const { repository, question } = asked;
  if (question.kind === "plan" && question.task) return openDocument(repository, { kind: "plan", id: question.task });
  if (question.session) return showConversation(repository, question.session);
  await askInDialog(asked, "A question for you");
}

export async function askInDialog(asked: Asked, heading: string): Promise<void> {
  const { question } = asked;
  const buttons = question.options.map((option) => ({ title: option.label, option }));
  const picked = await vscode.window.showWarningMessage(heading, { modal: true, detail: question.text }, ...buttons);
  if (picked) await reply(asked, picked.option);
}
