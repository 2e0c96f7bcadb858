import { expect, test } from "vitest";
import { joinWords } from "../../draft";
import { triggerAt } from "./trigger";

test.each([
  ["/co|", { sign: "/", query: "co", start: 0, end: 3 }],
  ["fix\n@src/a| now", { sign: "@", query: "src/a", start: 4, end: 10 }],
  ["@|", { sign: "@", query: "", start: 0, end: 1 }],
  ["|@a", undefined],
  ["mail me@example|", undefined],
  ["see /etc|", undefined],
  ["/compact now|", undefined],
])("completion at %j", (marked, trigger) => {
  expect(triggerAt(marked.replace("|", ""), marked.indexOf("|"))).toEqual(trigger);
});

test("joined drafts keep both texts, and each attachment once", () => {
  const lines = { path: "a", startLine: 1, endLine: 2 };
  expect(joinWords({ text: "one", attachments: [{ path: "a" }] }, { text: "two", attachments: [lines, { path: "a" }] })).toEqual({
    text: "one\n\ntwo",
    attachments: [{ path: "a" }, lines],
  });
});
