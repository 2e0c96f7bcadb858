import * as vscode from "vscode";
import type { Context } from "../core/context";
import { onFilesSettled } from "../core/documents";
import type { Repository } from "../core/repository";
import { showTestsOfLine } from "./line";
import { Suite } from "./suite";

export function registerTesting(context: Context): void {
  // One for each checkout, however many workspace folders lie in it.
  const suites = new Map<string, Suite>();
  const suiteOf = (folder: Repository | undefined) => suites.get(folder?.state?.root ?? "");
  // A failing test's row has a button to fix it.
  const listed = () => {
    const failing = [...suites.values()].flatMap((suite) => suite.failing);
    void vscode.commands.executeCommand("setContext", "lanehand.failingTests", failing);
  };

  context.onDidChange(() => {
    // Folders load in any order, and a checkout's tests go by the first of its folders.
    const ownerOf = (root: string) => context.folders.find(({ state }) => state?.root === root);
    for (const [root, suite] of suites) {
      if (context.folders.includes(suite.folder) && suite.folder === (ownerOf(root) ?? suite.folder)) continue;
      suite.dispose();
      suites.delete(root);
    }
    for (const folder of context.folders) {
      if (folder.state && !suites.has(folder.state.root)) suites.set(folder.state.root, new Suite(context, folder, listed));
    }
  });
  context.onDidLoad((folder) => suiteOf(folder)?.reconnected());
  context.own({ dispose: () => suites.forEach((suite) => suite.dispose()) });
  context.own(onFilesSettled(() => suites.forEach((suite) => suite.filesChanged())));
  context.onFolder("lanehand/testProgressed", (folder, progress) => {
    const suite = suiteOf(folder);
    if (suite?.folder === folder) suite.progressed(progress);
  });

  context.command("tests.runStale", async () => {
    await vscode.workspace.saveAll();
    await Promise.all([...suites.values()].map((suite) => suite.run(new vscode.TestRunRequest(), { stale: true })));
  });
  context.command("tests.showCoverage", async () => {
    const editor = vscode.window.activeTextEditor;
    await suiteOf((editor && context.folderOf(editor.document.uri)) ?? (await context.pickFolder()))?.showCoverage();
  });
  context.command("tests.ofLine", async () => {
    const editor = vscode.window.activeTextEditor;
    const suite = editor && suiteOf(context.folderOf(editor.document.uri));
    if (!suite) throw new Error("Put the cursor on a line of a file in the workspace first.");
    await showTestsOfLine(suite, editor);
  });
}
