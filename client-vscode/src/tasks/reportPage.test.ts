import { expect, test } from "vitest";
import type { Report } from "@protocol";
import { reportPage } from "./reportPage";

test("text from tasks and agents stays text, and the picture stays an image", () => {
  const markup = `<script>alert("x")</script>`;
  const report: Report = {
    from: 0,
    to: 3_725_000,
    lanes: [{ queue: "main", spans: [{ task: "T1", title: markup, state: "done", from: 0, to: 99_000, milliseconds: 65_000 }] }],
    picture: `<svg>${markup}</svg>`,
    outcomes: { done: 1 },
    changes: [{ id: "M1", at: 0, by: "agent", task: "T1", text: markup, reason: markup }],
    questions: [{ id: "Q1", kind: "question", text: markup, options: [] }],
    usage: { inputTokens: 1900, outputTokens: 100 },
    managerUsage: {},
    managerCalls: 1,
  };
  const page = reportPage(report);
  expect(page).not.toMatch(/<script|<svg/);
  expect(page.match(/&lt;script/g)).toHaveLength(4);
  expect(page).toContain("default-src 'none'");
  for (const fact of ["1h 2m", "1m 5s", "2K tokens", "1 call · tokens unknown · share unknown"]) expect(page).toContain(fact);
});
