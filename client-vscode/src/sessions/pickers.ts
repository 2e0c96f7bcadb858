import * as vscode from "vscode";
import type { Choice } from "@protocol";
import type { SessionHandle } from "../core/context";
import type { Repository } from "../core/repository";
import { icon } from "../core/tree";
import { dotted, moment } from "../core/words";
import { describe } from "./tree";

export async function pickChoice(
  choices: Choice[],
  current: string | undefined,
  placeHolder: string,
): Promise<string | undefined> {
  const items = choices.map(({ id, name, description }) => ({
    id,
    label: name,
    description,
    iconPath: icon(id === current ? "check" : "blank"),
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.id;
}

/** Offers the installed agents, and the way to get another. */
export async function pickAgent(folder: Repository, placeHolder: string, current?: string): Promise<string | undefined> {
  const installed = (await folder.request("lanehand/agent/list", {})).filter((agent) => agent.installed);
  const choices = installed.map((agent) => ({ ...agent, description: agent.default ? "default" : undefined }));
  const picked = await pickChoice([...choices, { id: "", name: "Set up another agent…" }], current, placeHolder);
  if (picked === "") await vscode.commands.executeCommand("lanehand.setup", { repository: folder });
  return picked === "" ? undefined : picked;
}

export async function pickSession(handles: SessionHandle[], placeHolder: string): Promise<SessionHandle | undefined> {
  if (handles.length === 0) {
    void vscode.window.showInformationMessage("There are no sessions yet.");
    return undefined;
  }
  const several = new Set(handles.map(({ repository }) => repository)).size > 1;
  const items = handles
    .toSorted((a, b) => b.session.updated - a.session.updated)
    .map((handle) => ({
      handle,
      label: handle.session.title,
      description: dotted(several && handle.repository.name, describe(handle.session), moment(handle.session.updated)),
    }));
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.handle;
}
