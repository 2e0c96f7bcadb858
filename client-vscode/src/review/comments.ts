import * as vscode from "vscode";
import type { Comment } from "@protocol";
import type { Context } from "../core/context";
import type { Edits } from "./edits";
import { type Place, underCursor } from "./navigation";
import { locate } from "./sides";
import type { Reviews } from "./store";
import { type Note, Threads } from "./threads";

/** Comments are feedback for the agent. They are stored at once, and sent when the round is finished. */
export function registerComments(context: Context, reviews: Reviews, edits: Edits): void {
  const controller = context.own(vscode.comments.createCommentController("lanehand", "Lanehand"));
  controller.options = { prompt: "Add a comment for the agent…", placeHolder: "What should the agent change?" };
  const threads = new Threads(controller);

  reviews.onDidChange(() => {
    const { active } = reviews;
    threads.show(active);
    // Setting the provider is the only way to have the editor ask for the ranges again.
    controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        active?.review.actions.includes("comment") && locate(active, uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
  });

  context.own(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (!document.isDirty && contentChanges.length > 0) threads.reloaded(document.uri);
    }),
  );

  context.command("review.commentHunk", async (given?: Partial<Place>) => {
    const hunk = given?.hunk ?? underCursor(reviews.current, edits)?.hunk;
    const editor = vscode.window.activeTextEditor;
    if (hunk && editor && locate(reviews.current, editor.document.uri)?.side === "current") {
      const { start, end } = edits.range(editor.document, hunk);
      editor.selection = new vscode.Selection(start, end);
    }
    await vscode.commands.executeCommand("workbench.action.addComment");
  });

  context.command("review.addComment", async ({ thread, text }: vscode.CommentReply) => {
    const open = await reviews.settled();
    const found = locate(open, thread.uri);
    if (!found) throw new Error("This file is not part of the open review, so the comment was not added.");
    const { file, side } = found;
    const [line, endLine] = [(thread.range?.start.line ?? 0) + 1, (thread.range?.end.line ?? 0) + 1];
    const hunk =
      side === "current" &&
      file.hunks.find(({ current }) => current.start === line && Math.max(current.count, 1) === endLine - line + 1);
    await open.repository.request("lanehand/review/comment", {
      id: open.review.id,
      text,
      ...(hunk ? { hunk: hunk.id } : { path: file.path, side, line, endLine }),
    });
    if (thread.comments.length === 0) thread.dispose();
    await reviews.refresh();
  });

  context.command("review.commentOnAll", async () => {
    const text = await vscode.window.showInputBox({
      title: "Comment on the Whole Change",
      placeHolder: controller.options?.placeHolder,
      ignoreFocusOut: true,
    });
    if (text) await write({ text });
  });

  context.command("review.editComment", (note: Note) => threads.setMode(note, vscode.CommentMode.Editing));
  context.command("review.cancelEdit", (note: Note) => threads.setMode(note, vscode.CommentMode.Preview));
  context.command("review.saveComment", async (note: Note) => {
    await write({ comment: note.comment.id, text: typeof note.body === "string" ? note.body : note.body.value });
    threads.setMode(note, vscode.CommentMode.Preview);
  });
  context.command("review.deleteComment", async ({ comment }: { comment: Comment }) => {
    const { repository, review } = reviews.current;
    await repository.request("lanehand/review/uncomment", { id: review.id, comment: comment.id });
    await reviews.refresh();
  });

  async function write(comment: { text: string; comment?: string }): Promise<void> {
    const { repository, review } = reviews.current;
    await repository.request("lanehand/review/comment", { id: review.id, ...comment });
    await reviews.refresh();
  }
}
