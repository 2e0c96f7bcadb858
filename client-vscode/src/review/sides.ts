import * as vscode from "vscode";
import type { ReviewFile, Side } from "@protocol";
import type { Context } from "../core/context";
import { asUtf8, withoutFolders } from "../core/documents";
import type { OpenReview, Reviews } from "./store";

export const sideScheme = "lanehand-review";

/** What a read-only document of a review shows. `notes` stands in for a file that has no text. */
export interface SideName {
  folder: string;
  id: string;
  path: string;
  side: Side | "notes";
}

/** Serves those documents. As a file system, it is also there for the tabs that a window reload restores. */
export function registerSides(context: Context, reviews: Reviews): void {
  const changed = context.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  let mtime = Date.now();
  reviews.onDidChange(() => {
    mtime++;
    const shown = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === sideScheme);
    changed.fire(shown.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  });

  const files: vscode.FileSystemProvider = {
    ...withoutFolders,
    onDidChangeFile: changed.event,
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime, size: 0 }),
    readFile: async (uri) => asUtf8(await read(context, sideOf(uri))),
  };
  context.own(vscode.workspace.registerFileSystemProvider(sideScheme, files, { isReadonly: true, isCaseSensitive: true }));
}

async function read(context: Context, name: SideName | undefined): Promise<string> {
  await context.ready;
  const repository = name && context.folderOf(vscode.Uri.parse(name.folder));
  if (!repository) throw vscode.FileSystemError.FileNotFound();
  const { id, path, side } = name;
  if (side !== "notes") return (await repository.request("lanehand/review/text", { id, path, side })).text;
  const { files } = await repository.request("lanehand/review/show", { id, path });
  const lines = files.flatMap(({ hunks, notes }) => [...hunks.map(({ patch }) => patch.trim()), ...notes]);
  return [...new Set(lines)].join("\n");
}

export function sideUri({ repository, review }: OpenReview, { path }: { path: string }, side: SideName["side"]): vscode.Uri {
  const name: SideName = { folder: repository.folder, id: review.id, path, side };
  return vscode.Uri.from({ scheme: sideScheme, path: `/${path}${side === "notes" ? ".txt" : ""}`, query: JSON.stringify(name) });
}

export function sideOf(uri: vscode.Uri): SideName | undefined {
  return uri.scheme === sideScheme && uri.query ? (JSON.parse(uri.query) as SideName) : undefined;
}

/** The document that verdicts and comments are shown on: the real file wherever there is one to edit. */
export function resultUri(open: OpenReview, file: ReviewFile): vscode.Uri {
  if (file.binary) return sideUri(open, file, "notes");
  return file.exists ? open.uri(file) : sideUri(open, file, "current");
}

/** The file of a review that a document shows, and the side that its lines are counted in. */
export function locate(open: OpenReview | undefined, uri: vscode.Uri): { file: ReviewFile; side: Side } | undefined {
  const name = sideOf(uri);
  if (name && (name.id !== open?.review.id || name.folder !== open.repository.folder)) return undefined;
  const file = name ? open?.file(name.path) : open?.fileAt(uri);
  return file && { file, side: !name || name.side === "notes" ? "current" : name.side };
}
