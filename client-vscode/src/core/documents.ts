import { realpathSync } from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import type { Repository } from "./repository";

/** Writes the unsaved changes of these files to disk, and says whether there were any. */
export async function save(files: vscode.Uri[]): Promise<boolean> {
  const wanted = new Set(files.map(String));
  const unsaved = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && wanted.has(uri.toString()));
  for (const document of unsaved) {
    if (!(await document.save()) && document.isDirty) {
      throw new Error(`${vscode.workspace.asRelativePath(document.uri)} could not be saved. Save or revert it, then try again.`);
    }
  }
  return unsaved.length > 0;
}

/** The editor's name for a path from the server, which resolves symbolic links where the editor does not. */
export function fileUri({ folder }: Repository, ...segments: string[]): vscode.Uri {
  const opened = vscode.Uri.parse(folder);
  const real = realFolders.get(folder) ?? realpathSync(opened.fsPath);
  realFolders.set(folder, real);
  const absolute = path.resolve(...segments);
  const inside = path.relative(real, absolute);
  return inside.split(path.sep)[0] === ".." || path.isAbsolute(inside)
    ? vscode.Uri.file(absolute)
    : vscode.Uri.joinPath(opened, inside);
}

const realFolders = new Map<string, string>();

/** Calls back once files have stopped changing, or a commit was made. */
export function onFilesSettled(listener: () => unknown): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const touched = ({ path }: vscode.Uri) => {
    // The daemon writes inside .git whenever it is asked about files, which would never end.
    if (path.includes("/.git/") && !path.endsWith("/.git/logs/HEAD")) return;
    if (path.endsWith("/.git")) return;
    clearTimeout(timer);
    timer = setTimeout(listener, 400);
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**/*");
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(touched),
    watcher.onDidChange(touched),
    watcher.onDidDelete(touched),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => touched(uri)),
    { dispose: () => clearTimeout(timer) },
  );
}

/** What a file system of single documents leaves out. */
export const withoutFolders = {
  watch: () => vscode.Disposable.from(),
  readDirectory: () => [],
  createDirectory: refuse,
  writeFile: refuse,
  delete: refuse,
  rename: refuse,
};

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions();
}

/** The byte order mark overrides whatever encoding the user has set for their own files. */
export function asUtf8(text: string): Uint8Array {
  return Buffer.from(`\uFEFF${text}`);
}
