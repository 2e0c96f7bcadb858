import type { Hunk, LineSpan } from "@protocol";

/** An edit in whole lines, which count from 1: `first` to `last` became `count` lines. */
export interface LineEdit {
  first: number;
  last: number;
  count: number;
}

/** Where a span of the saved file lies after the edits that are not saved yet. */
export function shift({ start, count }: LineSpan, edits: readonly LineEdit[]): LineSpan {
  let [first, end] = [start, start + count];
  for (const edit of edits) {
    const grown = edit.count - (edit.last - edit.first + 1);
    const move = (line: number) => (line > edit.first ? Math.max(line + grown, edit.first) : line);
    [first, end] = [move(first), move(end)];
  }
  return { start: first, count: end - first };
}

/** The hunk that holds a line. An empty span holds the line after it, or the last line at the end of a file. */
export function hunkAt(hunks: Hunk[], spanOf: (hunk: Hunk) => LineSpan, line: number, lineCount: number): Hunk | undefined {
  const holding = hunks.filter((hunk) => {
    const { start, count } = spanOf(hunk);
    const first = Math.min(Math.max(start, 1), lineCount);
    return line >= first && line < first + Math.max(count, 1);
  });
  return holding.find(({ verdict }) => verdict === "pending") ?? holding[0];
}
