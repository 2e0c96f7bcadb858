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

export function attachmentKey(attachment: Attachment): string {
  return attachment.path + lineSuffix(attachment);
}

/** ":3" or ":3-9" for an attachment that is some lines of a file. */
export function lineSuffix({ startLine, endLine }: Attachment): string {
  if (!startLine) return "";
  return endLine && endLine !== startLine ? `:${startLine}-${endLine}` : `:${startLine}`;
}
