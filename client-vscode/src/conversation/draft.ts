import type { Attachment, Draft } from "@protocol";

/** The part of a draft that is a prompt. */
export type Words = Pick<Draft, "text" | "attachments">;

export const noWords: Words = { text: "", attachments: [] };

export function emptyDraft(session = ""): Draft {
  return { ...noWords, session, answers: [], returns: 0 };
}

/** Both in one, losing nothing of either. */
export function joinWords(first: Words, second: Words): Words {
  const attachments = new Map([...first.attachments, ...second.attachments].map((each) => [attachmentKey(each), each]));
  return { text: [first.text, second.text].filter(Boolean).join("\n\n"), attachments: [...attachments.values()] };
}

/** Adds to a stored draft all that was typed before it had arrived. */
export function joinDrafts(stored: Draft, typed: Draft): Draft {
  const answers = new Map(stored.answers.map((answer) => [answer.question, answer]));
  for (const answer of typed.answers) {
    const earlier = answers.get(answer.question);
    const text = [earlier?.text, answer.text].filter(Boolean).join(" ");
    answers.set(answer.question, { ...answer, text, arguments: { ...earlier?.arguments, ...answer.arguments } });
  }
  return { ...stored, ...joinWords(stored, typed), answers: [...answers.values()] };
}

export function attachmentKey(attachment: Attachment): string {
  return attachment.path + lineSuffix(attachment);
}

/** ":3" or ":3-9" for an attachment that is some lines of a file. */
export function lineSuffix({ startLine, endLine }: Attachment): string {
  if (!startLine) return "";
  return endLine && endLine !== startLine ? `:${startLine}-${endLine}` : `:${startLine}`;
}
