import * as vscode from "vscode";
import type { ActionArgument, ActionChoice } from "@protocol";
import type { Context } from "../core/context";
import { fileUri } from "../core/documents";
import { notify } from "../core/messages";
import type { Repository } from "../core/repository";
import { registerExceptionFix } from "./exception";
import { actionCommand, runAction } from "./run";

/** The ways to an editor action: the lightbulb, the title bar, menus and the palette. */
export function registerActions(context: Context): void {
  context.client.middleware.executeCommand = (command, args: unknown[], next): unknown =>
    command === actionCommand ? context.attempt(() => runAction(context, args[0] as ActionArgument)) : next(command, args);

  const onCode = (choose: (folder: Repository) => Promise<string | undefined>) => async (clicked?: unknown) => {
    const editor = vscode.window.activeTextEditor;
    const file = clicked instanceof vscode.Uri ? clicked : editor?.document.uri;
    const folder = file && context.folderOf(file);
    if (!folder) return void notify("info", "Open a file that is saved in a workspace folder first.");
    const name = await choose(folder);
    const inView = editor?.document.uri.toString() === file.toString();
    if (name) await runAction(context, { name, uri: file.toString(), ...(inView && placeOf(editor.selection, name)) });
  };
  for (const name of ["explain", "review", "security", "warnings", "optimize", "docs", "tests", "ask"]) {
    context.command(
      `action.${name}`,
      onCode(() => Promise.resolve(name)),
    );
  }
  context.command(
    "action.pick",
    onCode((folder) => pickAction(folder, () => true)),
  );

  for (const scope of ["uncommitted", "branch"] as const) {
    context.folderCommand(`action.${scope}`, async (folder) => {
      const name = await pickAction(folder, ({ review }) => review);
      if (name) await runAction(context, { name, scope, uri: folder.folder });
    });
  }
  context.command("action.testsForFile", async (clicked?: unknown) => {
    const file = clicked instanceof vscode.Uri ? clicked : await pickLeastCovered(context);
    if (file) await runAction(context, { name: "tests", uri: file.toString() });
  });
  context.command("action.fixTest", async (clicked: vscode.TestItem | { test: vscode.TestItem }) => {
    const { id, uri } = "test" in clicked ? clicked.test : clicked;
    const folder = (uri && context.folderOf(uri)) ?? (await context.pickFolder());
    await vscode.workspace.saveAll();
    if (folder) await runAction(context, { name: "fixTest", id, uri: folder.folder });
  });
  registerExceptionFix(context);
}

/** A bare cursor stands for the function or class around it, and for warnings the whole file. */
function placeOf({ start, end, isEmpty }: vscode.Selection, name: string): Partial<ActionArgument> {
  if (isEmpty) return name === "warnings" ? {} : { scope: "symbol", startLine: start.line + 1 };
  return { startLine: start.line + 1, endLine: end.character === 0 ? end.line : end.line + 1 };
}

async function pickAction(folder: Repository, fits: (action: ActionChoice) => unknown): Promise<string | undefined> {
  const actions = await folder.request("lanehand/action/list", {});
  const items = actions.filter(fits).map(({ name, title }) => ({ name, label: title }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "What should the agent do?" }))?.name;
}

async function pickLeastCovered(context: Context): Promise<vscode.Uri | undefined> {
  const folder = await context.pickFolder();
  if (!folder) return undefined;
  const files = await folder.request("lanehand/test/coverageSummary", {});
  if (files.length === 0) return (await vscode.window.showOpenDialog({ title: "Generate tests for" }))?.[0];
  const items = files
    .sort((a, b) => b.runnable - b.covered - (a.runnable - a.covered))
    .map(({ file, covered, runnable }) => ({ label: file, description: `${covered} of ${runnable} lines covered` }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Generate tests for which file?" });
  return picked && fileUri(folder, folder.state?.root ?? "", picked.label);
}
