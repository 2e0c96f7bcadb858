import * as vscode from "vscode";
import type { Comment } from "@protocol";
import { resultUri } from "./sides";
import type { OpenReview } from "./store";

/** The user's comment as the editor draws it. */
export interface Note extends vscode.Comment {
  comment: Comment;
}

/** The open review's comments as native threads, one for each line that has any. */
export class Threads {
  private threads = new Map<string, { thread: vscode.CommentThread; drawn: string }>();
  private editing?: string;
  private open?: OpenReview;

  constructor(private readonly controller: vscode.CommentController) {}

  show(open: OpenReview | undefined): void {
    this.open = open;
    const old = this.threads;
    this.threads = new Map();
    const agent = open?.repository.session(open.review.session)?.agentName ?? "Agent";
    for (const { uri, line, comments } of open ? byLine(open) : []) {
      const key = `${uri.toString()} ${open?.review.id} ${comments[0]?.id}`;
      const range = new vscode.Range(line, 0, line, 0);
      const { thread, drawn } = old.get(key) ?? { thread: this.create(uri, range) };
      old.delete(key);
      // Redrawing a thread that has not changed would drop what is being typed in it.
      const now = JSON.stringify([line, comments, this.editing]);
      this.threads.set(key, { thread, drawn: now });
      if (drawn === now) continue;
      thread.range = range;
      thread.comments = comments.flatMap((comment) => [this.note(comment), ...reply(comment, agent)]);
    }
    for (const { thread } of old.values()) thread.dispose();
  }

  /** Puts a file's threads back on their lines. Reloading it from disk moves them to the start of all that changed. */
  reloaded(uri: vscode.Uri): void {
    const moved = [...this.threads].filter(([, { thread }]) => thread.uri.toString() === uri.toString());
    for (const [key, { thread }] of moved) {
      thread.dispose();
      this.threads.delete(key);
    }
    if (moved.length > 0) this.show(this.open);
  }

  setMode({ comment }: Note, mode: vscode.CommentMode): void {
    this.editing = mode === vscode.CommentMode.Editing ? comment.id : undefined;
    this.show(this.open);
  }

  private create(uri: vscode.Uri, range: vscode.Range): vscode.CommentThread {
    const thread = this.controller.createCommentThread(uri, range, []);
    thread.label = "Feedback for the agent";
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }

  private note(comment: Comment): Note {
    return {
      comment,
      author: { name: comment.by ?? "You" },
      body: comment.text,
      label: standing(comment),
      contextValue: comment.actions.join(" "),
      mode: comment.id === this.editing ? vscode.CommentMode.Editing : vscode.CommentMode.Preview,
    };
  }
}

function standing({ by, sent, round }: Comment): string {
  if (by) return "second agent";
  return sent ? `sent in round ${round}` : "not sent yet";
}

function reply({ reply }: Comment, agent: string): vscode.Comment[] {
  if (!reply) return [];
  // Untrusted Markdown has no HTML or command links, but would still load an image.
  const body = new vscode.MarkdownString(reply.replaceAll("![", "!\u200b["));
  return [{ author: { name: agent }, body, mode: vscode.CommentMode.Preview }];
}

function byLine(open: OpenReview): Iterable<{ uri: vscode.Uri; line: number; comments: Comment[] }> {
  const groups = new Map<string, { uri: vscode.Uri; line: number; comments: Comment[] }>();
  for (const comment of open.review.comments) {
    const file = open.file(comment.path);
    if (!file) continue;
    // Below its hunk, a thread does not cut the change in two.
    const span = file.hunks.find(({ id }) => id === comment.hunk)?.current;
    const line = Math.max((span ? span.start + Math.max(span.count, 1) - 1 : (comment.line ?? 1)) - 1, 0);
    const key = `${line} ${file.path}`;
    const group = groups.get(key) ?? { uri: resultUri(open, file), line, comments: [] };
    groups.set(key, group);
    group.comments.push(comment);
  }
  return groups.values();
}
