import * as vscode from "vscode";

/** An item of a menu, with what picking it does. */
export interface Option<T> extends vscode.QuickPickItem {
  run?: () => Promise<T | undefined>;
}

/** Shows a menu that stays while the user looks something up, and runs their pick. */
export async function choose<T>(title: string, placeHolder: string | undefined, options: Option<T>[]): Promise<T | undefined> {
  return (await vscode.window.showQuickPick(options, { title, placeHolder, ignoreFocusOut: true }))?.run?.();
}
