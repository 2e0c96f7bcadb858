import * as vscode from "vscode";
import { remedies } from "../core/remedies";
import type { Repository } from "../core/repository";
import { icon } from "../core/tree";
import { count } from "../core/words";
import { working } from "../core/messages";

/** Lists the doctor's findings, faults first. Picking one shows the whole of it, with a button if it can be mended from here. */
export async function showDoctor(repository: Repository): Promise<void> {
  const checks = await working("Checking the setup…", (cancel) => repository.request("lanehand/doctor", {}, cancel));
  const faults = checks.filter(({ level }) => level !== "info");
  const items = [...faults, ...checks.filter(({ level }) => level === "info")].map(({ name, level, detail, next, remedy }) => ({
    label: name,
    description: detail,
    detail: next,
    iconPath: icon(level === "info" ? "pass" : level),
    steps: remedy ? [remedies[remedy]] : [],
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Lanehand Setup: ${faults.length === 0 ? "All Is Well" : `${count(faults.length, "Fault")} Found`}`,
    placeHolder: "Pick a line to read all of it",
    ignoreFocusOut: true,
  });
  if (!picked) return;
  const detail = [picked.description, picked.detail].filter(Boolean).join("\n\n");
  const step = await vscode.window.showInformationMessage(picked.label, { modal: true, detail }, ...picked.steps);
  if (step) await vscode.commands.executeCommand(step.command, { repository });
}
