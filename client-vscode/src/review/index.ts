import * as vscode from "vscode";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { sessionCommand } from "../sessions/commands";
import { registerComments } from "./comments";
import { registerEditors, showHunk } from "./editors";
import { Edits } from "./edits";
import { registerFinish } from "./finish";
import { registerLenses } from "./lenses";
import { registerMarks } from "./marks";
import { places, registerNavigation } from "./navigation";
import { registerSides } from "./sides";
import { type OpenReview, Reviews } from "./store";
import { registerTests } from "./tests";
import { registerReviewTree } from "./tree";
import { registerUndo } from "./undo";
import { registerVerdicts } from "./verdicts";

/** What the task panel needs of reviews. */
export interface ReviewFeature {
  reviews: Reviews;
  /** Opens a review at a file, or else at its first undecided hunk. */
  show: (repository: Repository, id: string, path?: string) => Promise<OpenReview>;
}

export function registerReview(context: Context): ReviewFeature {
  const reviews = new Reviews(context);
  const edits = new Edits(context, reviews);
  registerSides(context, reviews);
  registerEditors(context, reviews);
  registerReviewTree(context, reviews);
  registerLenses(context, reviews, edits);
  registerNavigation(context, reviews, edits);
  registerVerdicts(context, reviews, edits);
  registerComments(context, reviews, edits);
  registerFinish(context, reviews);
  registerTests(context, reviews);
  registerMarks(context, reviews, edits);
  registerUndo(context);

  const show = async (repository: Repository, id: string, path?: string) => {
    const open = await reviews.open(context.repositoryOf(repository), id);
    if (open.review.session) context.select(repository, open.review.session);
    await vscode.commands.executeCommand("lanehand.review.focus");
    const all = places(open.review);
    const first = all.find(({ file }) => file.path === path) ?? all.find(({ hunk }) => hunk.verdict === "pending") ?? all[0];
    if (first) await showHunk(open, first.file, first.hunk.current.start);
    return open;
  };
  const start = async (repository: Repository, session?: string) => {
    await show(repository, (await repository.request("lanehand/review/start", { session })).id);
  };

  // Other features open a review through this command.
  context.command("review.open", show);
  context.folderCommand("review.start", (folder) => start(folder));
  sessionCommand(context, "review", ({ repository, session }) => start(repository, session.id));
  context.on("lanehand/reveal", (repository, { review }) => review && show(repository, review));
  return { reviews, show };
}
