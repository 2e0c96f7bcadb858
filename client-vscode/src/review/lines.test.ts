import { expect, test } from "vitest";
import type { Hunk } from "@protocol";
import { hunkAt, shift } from "./lines";

test.each([
  ["lines added above", { first: 2, last: 2, count: 4 }, { start: 13, count: 3 }],
  ["lines joined above", { first: 2, last: 4, count: 1 }, { start: 8, count: 3 }],
  ["a line added inside", { first: 11, last: 11, count: 2 }, { start: 10, count: 4 }],
  ["lines added below", { first: 13, last: 13, count: 9 }, { start: 10, count: 3 }],
  ["a deletion that swallows it", { first: 8, last: 20, count: 1 }, { start: 8, count: 0 }],
])("a hunk on lines 10 to 12 follows %s", (_, edit, want) => {
  expect(shift({ start: 10, count: 3 }, [edit])).toEqual(want);
});

test.each([
  [1, "top"],
  [2, "top"],
  [3, undefined],
  [5, "deletion"],
  [6, undefined],
  [9, "deletion at the end"],
])("line %i of 9 belongs to the hunk %s", (line, want) => {
  const hunks = [
    { id: "mode", verdict: "accepted", current: { start: 0, count: 0 } },
    { id: "top", verdict: "pending", current: { start: 1, count: 2 } },
    { id: "deletion", verdict: "pending", current: { start: 5, count: 0 } },
    { id: "deletion at the end", verdict: "rejected", current: { start: 10, count: 0 } },
  ] as Hunk[];
  expect(hunkAt(hunks, ({ current }) => current, line, 9)?.id).toBe(want);
});
