import { expect, test } from "vitest";
import { visible } from "../../../core/words";
import { joinArguments, parseArguments, summarize, syntaxProblem } from "./arguments";

test("arguments survive being taken apart and joined", () => {
  const input = { command: 'echo "a"\r\n\\', number: "12", count: 12, 'odd "name"': { deep: [null, true] } };
  expect(JSON.parse(joinArguments(parseArguments(JSON.stringify(input)) ?? []))).toEqual(input);
});

test.each(['{"id": 12345678901234567890}', '{"cut": "sho', "[1]", "null"])("%s is shown as it is, not as fields", (input) => {
  expect(parseArguments(input)).toBeUndefined();
});

test("a field that would add an argument of its own is not JSON", () => {
  expect(syntaxProblem('1, "other": 2')).toMatch(/not JSON/);
  expect(syntaxProblem("[1, 2]")).toBeUndefined();
});

test("a summary is one short line", () => {
  const input = JSON.stringify({ path: "/work/a.go", text: "one\ntwo", rest: "x".repeat(10_000) });
  const summary = summarize(input, (path) => path.replace("/work/", ""));
  expect(summary).toMatch(/^path: a\.go, text: one two, rest: x{120}$/);
});

test("characters that hide or reorder a command are spelled out", () => {
  expect(visible("ls\u202e\u200b\x1b[8m\rrm\té\r\n")).toBe("ls\\u{202e}\\u{200b}\\u{1b}[8m\\u{d}rm\té\r\n");
});
