import * as vscode from "vscode";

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
