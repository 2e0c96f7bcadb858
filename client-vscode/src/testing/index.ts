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

  context.onDidLoad((folder) => {
    const root = folder.state?.root ?? "";
    if (!suites.has(root)) suites.set(root, new Suite(context, folder));
    suiteOf(folder)?.reconnected();
  });
  context.onDidChange(() => {
    for (const [root, suite] of suites) {
      if (context.folders.includes(suite.folder)) continue;
      suite.dispose();
      suites.delete(root);
    }
  });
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
