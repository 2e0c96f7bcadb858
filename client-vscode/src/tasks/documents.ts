import * as vscode from "vscode";
import type { Context } from "../core/context";
import { save } from "../core/documents";
import type { Repository } from "../core/repository";
import type { Boards } from "./boards";
import { type DocumentName, readText, writeText } from "./texts";

export const taskScheme = "lanehand-task";

/** Serves tasks, plans and goals as Markdown files, so that saving, undo and unsaved edits work as for any other. */
export function registerDocuments(context: Context, boards: Boards): void {
  const changed = context.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  boards.onDidChange(() => changed.fire(openDocuments().map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri }))));

  /** The editor sees a change by the time, which therefore moves only with the text. */
  const stamps = new Map<string, { version?: string; mtime: number }>();
  /** The version that each editor's text began from. */
  const bases = new Map<string, string | undefined>();

  async function locate(uri: vscode.Uri): Promise<[Repository, DocumentName]> {
    await context.ready;
    const name = nameOf(uri);
    const repository = name && context.folderOf(vscode.Uri.parse(name.folder));
    if (!repository) throw vscode.FileSystemError.FileNotFound();
    return [repository, made.get(uri.query) ?? name];
  }

  const refuse = () => {
    throw vscode.FileSystemError.NoPermissions();
  };
  const files: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => vscode.Disposable.from(),
    async stat(uri) {
      const [repository, name] = await locate(uri);
      const { text, version } = await readText(repository, name);
      const last = stamps.get(uri.query);
      const mtime = last && last.version === version ? last.mtime : Date.now();
      stamps.set(uri.query, { version, mtime });
      const permissions = name.kind === "details" ? vscode.FilePermission.Readonly : undefined;
      return { type: vscode.FileType.File, ctime: 0, mtime, size: text.length, permissions };
    },
    async readFile(uri) {
      const { text, version } = await readText(...(await locate(uri)));
      bases.set(uri.query, version);
      // The byte order mark overrides whatever encoding the user has set for their own files.
      return Buffer.from(`\uFEFF${text}`);
    },
    async writeFile(uri, bytes) {
      const [repository, name] = await locate(uri);
      const { id, version } = await writeText(repository, name, new TextDecoder().decode(bytes), bases.get(uri.query));
      bases.set(uri.query, version);
      if (name.kind === "new" && id) made.set(uri.query, { kind: "task", id });
    },
    readDirectory: () => [],
    createDirectory: refuse,
    delete: refuse,
    rename: refuse,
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
      if (document.uri.scheme !== taskScheme || document !== savedByHand || !made.has(document.uri.query)) return;
      void context.attempt(async () => {
        await openDocument(...(await locate(document.uri)));
        const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
        const forms = tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.query === document.uri.query);
        if (!document.isDirty) await vscode.window.tabGroups.close(forms);
      });
    }),
  );
}

export async function openDocument({ folder }: Repository, { kind, id, goal }: DocumentName): Promise<void> {
  const titles = { new: "New task", task: id, plan: `${id} plan`, goal: `${id} description`, details: `${id} details` };
  const uri = vscode.Uri.from({
    scheme: taskScheme,
    path: `/${titles[kind]}.md`,
    query: JSON.stringify({ folder, kind, id, goal }),
  });
  const document = await vscode.workspace.openTextDocument(uri);
  const last = Math.max(document.lineCount - 2, 0);
  await vscode.window.showTextDocument(
    document,
    kind === "new" ? { selection: new vscode.Range(last, 0, last, 0), preview: false } : {},
  );
}

/** Saves the unsaved documents of these tasks and goals, and of the goals' tasks. */
export async function saveDocuments(repository: Repository, ids: string[]): Promise<void> {
  for (const { uri } of openDocuments().filter(({ isDirty }) => isDirty)) {
    const name = nameOf(uri);
    if (name?.folder !== repository.folder) continue;
    const { kind, id } = made.get(uri.query) ?? name;
    const goal = kind === "task" ? (await repository.request("lanehand/task/get", { id })).goal : undefined;
    if (ids.includes(id) || ids.includes(goal ?? "")) await save([uri]);
  }
}

export function nameOf(uri: vscode.Uri): (DocumentName & { folder: string }) | undefined {
  return uri.query ? (JSON.parse(uri.query) as DocumentName & { folder: string }) : undefined;
}

function openDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === taskScheme);
}

/** A form that has been saved stands for the task that it made. */
const made = new Map<string, DocumentName>();
