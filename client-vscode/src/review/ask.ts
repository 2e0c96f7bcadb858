import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Finished, FinishStep } from "@protocol";
import type { Context } from "../core/context";
import { working } from "../core/messages";
import { dotted } from "../core/words";

interface Asking {
  /** The tab's title. */
  name: string;
  language: string;
  content: string;
  /** What is being asked. */
  text: string;
  steps: FinishStep[];
}

/** What a tab asks about. It is kept beside the tab's file, since the tab outlives a reload of the window. */
export interface Subject {
  /** Names the tab's folder. */
  id: string;
  /** The repository's workspace folder. */
  folder: string;
  finished: Finished;
}

const subjectFile = "subject.json";

function storage(context: Context): vscode.Uri {
  return vscode.Uri.file(context.extension.globalStorageUri.fsPath);
}

function textTabs(): { tab: vscode.Tab; uri: vscode.Uri }[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) => (tab.input instanceof vscode.TabInputText ? { tab, uri: tab.input.uri } : []));
}

/** The subjects of the tabs that came back with the window. */
export async function leftOpen(context: Context): Promise<Subject[]> {
  const files = textTabs().map(({ uri }) => vscode.Uri.joinPath(uri, "..", subjectFile).fsPath);
  const ours = [...new Set(files)].filter((file) => file.startsWith(storage(context).fsPath));
  return Promise.all(ours.map(async (file) => JSON.parse(await readFile(file, "utf8")) as Subject));
}

/**
 * Shows a text that is too long for a dialog, with the choices above its first line and in a notification.
 * Returns the choice and the text as the user left it, or nothing if they closed the tab.
 */
export async function askInEditor(
  context: Context,
  subject: Subject,
  { name, language, content, text, steps }: Asking,
): Promise<{ step: FinishStep; content: string } | undefined> {
  const { id } = subject;
  const folder = vscode.Uri.joinPath(storage(context), id);
  const uri = vscode.Uri.joinPath(folder, name);
  if (!existsSync(uri.fsPath)) {
    await vscode.workspace.fs.writeFile(vscode.Uri.joinPath(folder, subjectFile), Buffer.from(JSON.stringify(subject)));
    await vscode.workspace.fs.writeFile(uri, Buffer.from(content));
  }
  const document = await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), language);
  await vscode.window.showTextDocument(document, { preview: false });

  const { tabGroups } = vscode.window;
  const tabs = () => textTabs().flatMap((shown) => (shown.uri.path === uri.path ? shown.tab : []));
  const command = `lanehand.choose.${id}`;
  const owned: vscode.Disposable[] = [];
  const chosen = new Promise<FinishStep | undefined>((resolve) => {
    const lenses = [...steps.map(({ label }) => label), "Cancel"].map(
      (title, index) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: [index] }),
    );
    owned.push(
      vscode.commands.registerCommand(command, (index: number) => resolve(steps[index])),
      vscode.languages.registerCodeLensProvider({ scheme: "file", pattern: `**/${id}/*` }, { provideCodeLenses: () => lenses }),
      tabGroups.onDidChangeTabs(() => tabs().length === 0 && resolve(undefined)),
    );
  });
  // Only a progress notification can be taken down when the choice is made in the tab. Its links, unlike buttons, are never cut short.
  const links = steps.map(({ label }, index) => `[${label}](command:${command}?${index})`);
  const step = await working(
    text,
    (cancel) => {
      owned.push(cancel.onCancellationRequested(() => vscode.commands.executeCommand(command)));
      return chosen;
    },
    dotted(...links),
  );
  vscode.Disposable.from(...owned).dispose();

  const answer = step && { step, content: document.getText() };
  if (document.isDirty && tabs().length > 0) await document.save();
  await tabGroups.close(tabs());
  await vscode.workspace.fs.delete(folder, { recursive: true });
  return answer;
}
