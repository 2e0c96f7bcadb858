import path from "node:path";
import * as vscode from "vscode";
import type { Comment, Review, ReviewFile, ReviewSummary } from "@protocol";
import type { Context } from "../core/context";
import { icon, type Row, RowTree } from "../core/tree";
import { count, dotted } from "../core/words";
import { activeTab } from "./editors";
import { evidenceIcon } from "./evidence";
import type { OpenReview, Reviews } from "./store";

/** One row for each review, with the files of the open one beneath it. */
export function registerReviewTree(context: Context, reviews: Reviews): void {
  const tree = context.own(new RowTree("lanehand.review"));
  context.when("review", () => reviews.active?.review.actions.join(" ") ?? "", reviews.onDidChange);

  context.own(
    vscode.window.tabGroups.onDidChangeTabs(() => {
      const tab = activeTab();
      if (tab) tree.highlight(`file ${tab.id} ${tab.path}`);
    }),
  );
  reviews.onDidChange(() => {
    const { active, all } = reviews;
    const others = all.filter(({ repository, summary }) => !active?.is(repository, summary.id));
    tree.view.description = active && progress(active.review);
    tree.show([
      ...(active ? [openRow(active)] : []),
      ...others.map(({ repository, summary }) => ({
        ...reviewRow(summary),
        id: `${repository.folder} ${summary.id}`,
        command: { title: "Open", command: "lanehand.review.open", arguments: [repository, summary.id] },
      })),
    ]);
  });
}

function progress({ pending, busy }: ReviewSummary): string {
  if (busy) return "the agent is working";
  return pending > 0 ? `${count(pending, "hunk")} left` : "all decided";
}

function reviewRow({ title, round, fileCount, busy, tests }: ReviewSummary): Row {
  return {
    label: title,
    description: dotted(round > 1 && `round ${round}`, count(fileCount, "file"), tests?.text),
    iconPath: busy ? icon("loading~spin") : tests ? evidenceIcon(tests.state) : icon("diff-multiple"),
  };
}

function openRow(open: OpenReview): Row {
  const { review } = open;
  return {
    // The result has a row of its own here.
    ...reviewRow({ ...review, tests: undefined }),
    id: `open ${open.repository.folder} ${review.id}`,
    tooltip: [review.title, review.summary].filter(Boolean).join("\n\n"),
    contextValue: `review ${review.actions.join(" ")}`,
    children: [
      ...checkRows(review),
      ...review.files.map((file) => fileRow(open, file)),
      ...review.skipped.map((file) => ({
        label: file.path,
        description: `left alone: ${file.reason}`,
        iconPath: icon("warning"),
      })),
      ...review.comments.filter((comment) => !open.file(comment.path)).map(commentRow),
    ],
  };
}

/** The test result, and then all else that Lanehand has found. */
function checkRows({ tests, checks }: Review): Row[] {
  const row = (check: string): Row => ({ label: check.split("\n", 1)[0], tooltip: check, iconPath: icon("beaker") });
  if (!tests) return checks.map(row);
  const result = `Tests: ${tests.text}`;
  const whole = checks.find((check) => check.startsWith(result));
  const untested: Row = {
    label: count(tests.untestedLines ?? 0, "untested line"),
    tooltip: "No passing test runs them. Click for the next hunk that has any.",
    iconPath: icon("circle-slash", "problemsWarningIcon.foreground"),
    command: { title: "Next Untested Hunk", command: "lanehand.review.nextUntested" },
  };
  return [
    { ...row(whole ?? result), iconPath: evidenceIcon(tests.state) },
    ...(tests.untestedLines ? [untested] : []),
    ...checks.filter((check) => check !== whole).map(row),
  ];
}

function fileRow(open: OpenReview, file: ReviewFile): Row & { file: ReviewFile } {
  const { review } = open;
  const pending = file.hunks.filter(({ verdict }) => verdict === "pending").length;
  const allRejected = file.hunks.every(({ verdict }) => verdict === "rejected");
  const comments = review.comments.filter((comment) => comment.path === file.path).length;
  const untested = file.hunks.reduce((sum, { untestedLines = 0 }) => sum + untestedLines, 0);
  const folder = path.posix.dirname(file.path);
  const description = dotted(
    file.status !== "modified" && file.status,
    file.outside,
    allRejected ? "rejected" : file.added + file.removed > 0 && `+${file.added} −${file.removed}`,
    review.round > 1 && file.hunks.some(({ round }) => round === review.round) && `changed in round ${review.round}`,
    pending > 0 && pending < file.hunks.length && `${pending} left`,
    untested > 0 && `${untested} untested`,
    comments > 0 && count(comments, "comment"),
    ...file.notes,
    folder !== "." && folder,
  );
  return {
    file,
    id: `file ${review.id} ${file.path}`,
    label: path.posix.basename(file.path),
    resourceUri: open.uri(file),
    iconPath:
      pending > 0
        ? vscode.ThemeIcon.File
        : allRejected
          ? icon("circle-slash", "disabledForeground")
          : icon("pass-filled", "testing.iconPassed"),
    description,
    tooltip: `${file.oldPath ? `${file.oldPath} → ` : ""}${file.path}\n${description}`,
    contextValue: `file ${file.actions.join(" ")}`,
    command: { title: "Open", command: "lanehand.review.openFile", arguments: [{ file }] },
  };
}

/** A comment with no line to sit on. */
function commentRow(comment: Comment): Row & { comment: Comment } {
  return {
    comment,
    label: comment.by ? `${comment.by}: ${comment.text}` : comment.text,
    description: comment.reply ?? (!comment.by && (comment.sent ? "sent" : "not sent yet")),
    tooltip: [comment.text, comment.reply].filter(Boolean).join("\n\n"),
    iconPath: icon("comment"),
    contextValue: `note ${comment.actions.join(" ")}`,
  };
}
