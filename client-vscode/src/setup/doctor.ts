import * as vscode from "vscode";
import type { Repository } from "../core/repository";
import { icon } from "../core/tree";
import { count } from "../core/words";
import { working } from "./steps";

/** Lists the doctor's findings. Picking one shows the whole of it. */
export async function showDoctor(folder: Repository): Promise<void> {
  const checks = await working("Checking the setup…", (cancel) => folder.request("lanehand/doctor", {}, cancel));
  const faults = checks.filter(({ level }) => level !== "info").length;
  const items = checks.map(({ name, level, detail, next }) => ({
    label: name,
    description: detail,
    detail: next,
    iconPath: icon(level === "info" ? "pass" : level),
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Lanehand Setup: ${faults === 0 ? "All Is Well" : `${count(faults, "Fault")} Found`}`,
    ignoreFocusOut: true,
  });
  if (picked)
    await vscode.window.showInformationMessage(picked.label, {
      modal: true,
      detail: [picked.description, picked.detail].filter(Boolean).join("\n\n"),
    });
}
