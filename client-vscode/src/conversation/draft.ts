import type { Attachment } from "@protocol";
import type { Draft } from "./bridge";

export const emptyDraft: Draft = { text: "", attachments: [] };

/** Both drafts in one, losing nothing of either. */
export function joinDrafts(first: Draft, second: Draft): Draft {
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
