import * as vscode from "vscode";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";

/** Offers the local branches. Given what having none means, it offers that too, as "", and a new one. */
export async function pickBranch(repository: Repository, placeHolder: string, none?: string): Promise<string | undefined> {
  const existing = (await repository.request("lanehand/branch/list", {})).map((name) => ({ label: name, name }));
  const fresh = { label: "$(add) New Branch…", name: "", alwaysShow: true };
  const items = none === undefined ? existing : [fresh, ...existing, { label: `$(close) ${none}`, name: "" }];
  const picked = await vscode.window.showQuickPick(items, { placeHolder });
  if (picked !== fresh) return picked?.name;
  const name = await vscode.window.showInputBox({ title: "New Branch", placeHolder: "Its name", ignoreFocusOut: true });
  return name?.trim() === "" ? undefined : name?.trim();
}

/** Says so if a request has made a branch. */
export function tellMade<T extends { made?: string }>(saved: T): T {
  if (saved.made) void notify("info", saved.made);
  return saved;
}
