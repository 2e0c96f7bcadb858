import { createHash } from "node:crypto";
import * as vscode from "vscode";
import type { Repository } from "../core/repository";

export const taskScheme = "lanehand-task";

/** A document of the panel. The id of a `new` one only tells it from other forms; `details` are read-only. */
export interface DocumentName {
  kind: "new" | "task" | "plan" | "goal" | "details";
  id: string;
  /** The goal that a new task starts under. */
  goal?: string;
}

/** The editor quotes a whole address when a save is refused, so it holds little more than the tab's title. */
export function addressOf(repository: Repository, { kind, id, goal }: DocumentName): vscode.Uri {
  const place = { scheme: taskScheme, authority: markOf(repository) };
  if (kind === "new") return vscode.Uri.from({ ...place, path: form, query: id, fragment: goal });
  return vscode.Uri.from({ ...place, path: `/${id}${endings[kind]}` });
}

export function nameOf({ path, query, fragment }: vscode.Uri): DocumentName | undefined {
  if (path === form) return { kind: "new", id: query, goal: fragment || undefined };
  const [, id, ending] = /^\/(\w+)(.*)$/.exec(path) ?? [];
  const kind = (Object.keys(endings) as (keyof typeof endings)[]).find((each) => endings[each] === ending);
  return kind && id ? { kind, id } : undefined;
}

export function belongsTo({ authority }: vscode.Uri, repository: Repository): boolean {
  return authority === markOf(repository);
}

const form = "/New task.md";
const endings = { task: ".md", plan: " plan.md", goal: " description.md", details: " details.md" };

function markOf({ folder }: Repository): string {
  return createHash("sha256").update(folder).digest("hex").slice(0, 6);
}
