import * as vscode from "vscode";
import type { Hunk, Review, ReviewFile } from "@protocol";
import { type Context, eachPress } from "../core/context";
import { showHunk } from "./editors";
import type { Edits } from "./edits";
import { hunkAt } from "./lines";
import { locate } from "./sides";
import type { OpenReview, Reviews } from "./store";

/** Next, previous and next untested hunk, across files and round the ends. */
export function registerNavigation(context: Context, reviews: Reviews, edits: Edits): void {
  const next = () => goTo(reviews.current, edits, ahead(reviews.current, edits)[0]);
  const previous = () => {
    const here = underCursor(reviews.current, edits);
    const order = ahead(reviews.current, edits);
    return goTo(reviews.current, edits, order.findLast(({ hunk }) => hunk.id !== here?.hunk.id) ?? here);
  };
  const nextUntested = () => {
    const place = ahead(reviews.current, edits).find(({ hunk }) => hunk.untested?.length);
    if (!place) throw new Error("No hunk is known to have untested lines.");
    return goTo(reviews.current, edits, place);
  };
  context.command("review.nextUntested", nextUntested, eachPress);
  context.command("review.next", next, eachPress);
  context.command("review.previous", previous, eachPress);
  context.when("reviewUntested", () => Boolean(reviews.active?.review.tests?.untestedLines), reviews.onDidChange);
}

export interface Place {
  file: ReviewFile;
  hunk: Hunk;
}

export function places(review: Review): Place[] {
  return review.files.flatMap((file) => file.hunks.map((hunk) => ({ file, hunk })));
}

export async function goTo(open: OpenReview, edits: Edits, place: Place | undefined): Promise<void> {
  if (!place) return;
  const document = vscode.workspace.textDocuments.find(({ uri }) => open.fileAt(uri) === place.file);
  await showHunk(open, place.file, (document ? edits.span(document, place.hunk) : place.hunk.current).start);
}

export function underCursor(open: OpenReview, edits: Edits): Place | undefined {
  const at = cursor(open, edits);
  const hunk = at && hunkAt(at.file.hunks, at.spanOf, at.line, at.lineCount);
  return hunk && { file: at.file, hunk };
}

/** All hunks, starting with the first one after the cursor. */
export function ahead(open: OpenReview, edits: Edits): Place[] {
  const all = places(open.review);
  const at = cursor(open, edits);
  const passed = at
    ? all.findLastIndex(({ file, hunk }) => file === at.file && Math.min(at.spanOf(hunk).start, at.lineCount) <= at.line)
    : -1;
  const next =
    passed >= 0
      ? passed + 1
      : Math.max(
          all.findIndex(({ file }) => file === at?.file),
          0,
        );
  return [...all.slice(next), ...all.slice(0, next)];
}

function cursor(open: OpenReview, edits: Edits) {
  const editor = vscode.window.activeTextEditor;
  const found = editor && locate(open, editor.document.uri);
  if (!found || found.side === "lastRound") return undefined;
  const { document, selection } = editor;
  const spanOf = (hunk: Hunk) => (found.side === "base" ? hunk.base : edits.span(document, hunk));
  return { file: found.file, spanOf, line: selection.active.line + 1, lineCount: document.lineCount };
}
