import fuzzysort from "fuzzysort";
import * as vscode from "vscode";
import type { Attachment } from "@protocol";

const mostOffered = 30;
const mostListed = 100_000;
/** How long, in milliseconds, one listing of the workspace serves. */
const listingLife = 15_000;

/** AttachmentFinder completes `@`: the selection and the open files first, then any file of the workspace. */
export class AttachmentFinder {
  private listing: Promise<Listed[]> | undefined;

  async find(query: string): Promise<Attachment[]> {
    const selected = "selection".startsWith(query.toLowerCase()) ? selection() : undefined;
    const files = await this.list();
    const paths = query
      ? fuzzysort.go(query, files, { key: "name", limit: mostOffered, threshold: 0 }).map(({ obj }) => obj.path)
      : [...new Set([...openFiles(), ...files.slice(0, mostOffered).map(({ path }) => path)])];
    return [...(selected ? [selected] : []), ...paths.map((path) => ({ path }))];
  }

  private list(): Promise<Listed[]> {
    this.listing ??= listWorkspace().finally(() => setTimeout(() => (this.listing = undefined), listingLife));
    return this.listing;
  }
}

interface Listed {
  path: string;
  name: string;
}

/** The files that VS Code's own search would look in, those nearest the top first. */
async function listWorkspace(): Promise<Listed[]> {
  const excluded = ["files", "search"].flatMap((section) => {
    const patterns = vscode.workspace.getConfiguration(section).get<Record<string, unknown>>("exclude", {});
    // Braces do not nest in a glob.
    return Object.keys(patterns).filter((pattern) => patterns[pattern] === true && !pattern.includes("{"));
  });
  const files = await vscode.workspace.findFiles("**/*", `{${excluded.join(",")}}`, mostListed);
  return files
    .map((uri) => ({ path: uri.fsPath, name: vscode.workspace.asRelativePath(uri) }))
    .sort((a, b) => a.name.length - b.name.length);
}

function openFiles(): string[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).sort((a, b) => Number(b.isActive) - Number(a.isActive));
  return tabs.flatMap(({ input }) =>
    input instanceof vscode.TabInputText && input.uri.scheme === "file" ? [input.uri.fsPath] : [],
  );
}

/** The lines selected in the editor, with their text as it is now. */
export function selection(): Attachment | undefined {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const editor = editors.find((each) => each?.document.uri.scheme === "file");
  if (!editor || editor.selection.isEmpty) return undefined;
  const { start, end } = editor.selection;
  const last = end.character === 0 ? end.line - 1 : end.line;
  const lines = new vscode.Range(start.with({ character: 0 }), editor.document.lineAt(last).range.end);
  return { path: editor.document.uri.fsPath, startLine: start.line + 1, endLine: last + 1, text: editor.document.getText(lines) };
}

/** The agent must see what the user sees, so a file with unsaved changes goes with its text. */
export function withUnsavedText(attachment: Attachment): Attachment {
  if (attachment.startLine) return attachment;
  const unsaved = vscode.workspace.textDocuments.find(
    ({ uri, isDirty }) => isDirty && uri.scheme === "file" && uri.fsPath === attachment.path,
  );
  return { ...attachment, text: unsaved?.getText() };
}
