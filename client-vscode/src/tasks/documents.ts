import * as vscode from "vscode";
import type { Context } from "../core/context";
import { asUtf8, save, withoutFolders } from "../core/documents";
import type { Repository } from "../core/repository";
import { addressOf, belongsTo, type DocumentName, nameOf, taskScheme } from "./address";
import type { Boards } from "./boards";
import { readText, writeText } from "./texts";

/** Serves tasks, plans and goals as Markdown files, so that saving, undo and unsaved edits work as for any other. */
export function registerDocuments(context: Context, boards: Boards): void {
  const changed = context.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  boards.onDidChange(() => changed.fire(openDocuments().map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri }))));

  const { workspaceState } = context.extension;
  for (const [form, name] of workspaceState.get<[string, DocumentName][]>("forms", [])) made.set(form, name);

  /** The editor sees a change by the time, which therefore moves only with the text. */
  const stamps = new Map<string, { version?: string; mtime: number }>();
  /** The version that each editor's text began from. */
  const bases = new Map<string, string | undefined>();

  async function locate(uri: vscode.Uri): Promise<[Repository, DocumentName]> {
    await context.ready;
    const name = nameOf(uri);
    const repository = context.folders.find((folder) => belongsTo(uri, folder));
    if (!name || !repository) throw vscode.FileSystemError.FileNotFound();
    return [repository, made.get(String(uri)) ?? name];
  }

  const files: vscode.FileSystemProvider = {
    ...withoutFolders,
    onDidChangeFile: changed.event,
    async stat(uri) {
      const [repository, name] = await locate(uri);
      const { text, version } = await readText(repository, name);
      const last = stamps.get(String(uri));
      const mtime = last && last.version === version ? last.mtime : Date.now();
      stamps.set(String(uri), { version, mtime });
      const permissions = name.kind === "details" ? vscode.FilePermission.Readonly : undefined;
      return { type: vscode.FileType.File, ctime: 0, mtime, size: text.length, permissions };
    },
    async readFile(uri) {
      const { text, version } = await readText(...(await locate(uri)));
      bases.set(String(uri), version);
      return asUtf8(text);
    },
    async writeFile(uri, bytes) {
      const [repository, name] = await locate(uri);
      const { id, version } = await writeText(repository, name, new TextDecoder().decode(bytes), bases.get(String(uri)));
      bases.set(String(uri), version);
      if (name.kind !== "new" || !id) return;
      made.set(String(uri), { kind: "task", id });
      await workspaceState.update("forms", [...made].slice(-100));
    },
  };
  context.own(vscode.workspace.registerFileSystemProvider(taskScheme, files, { isCaseSensitive: true }));

  // An automatic save leaves the form's tab alone, as the user is still typing there.
  let savedByHand: vscode.TextDocument | undefined;
  context.own(
    vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
      savedByHand = reason === vscode.TextDocumentSaveReason.Manual ? document : undefined;
    }),
  );
  context.own(
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (document.uri.scheme !== taskScheme || document !== savedByHand || !made.has(String(document.uri))) return;
      void context.attempt(async () => {
        await openDocument(...(await locate(document.uri)));
        const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
        const forms = tabs.filter(
          ({ input }) => input instanceof vscode.TabInputText && String(input.uri) === String(document.uri),
        );
        if (!document.isDirty) await vscode.window.tabGroups.close(forms);
      });
    }),
  );
}

export async function openDocument(repository: Repository, name: DocumentName): Promise<void> {
  const document = await vscode.workspace.openTextDocument(addressOf(repository, name));
  const last = Math.max(document.lineCount - 2, 0);
  await vscode.window.showTextDocument(
    document,
    name.kind === "new" ? { selection: new vscode.Range(last, 0, last, 0), preview: false } : {},
  );
}

/** Saves the unsaved documents of these tasks and goals, and of the goals' tasks. */
export async function saveDocuments(repository: Repository, ids: string[]): Promise<void> {
  for (const { uri } of openDocuments().filter(({ isDirty }) => isDirty)) {
    const name = nameOf(uri);
    if (!name || !belongsTo(uri, repository)) continue;
    const { kind, id } = made.get(String(uri)) ?? name;
    const goal = kind === "task" ? (await repository.request("lanehand/task/get", { id })).goal : undefined;
    if (ids.includes(id) || ids.includes(goal ?? "")) await save([uri]);
  }
}

function openDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === taskScheme);
}

/** A form that has been saved stands for the task that it made, also after a reload. */
const made = new Map<string, DocumentName>();
