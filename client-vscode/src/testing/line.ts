import * as vscode from "vscode";
import type { TestStatus } from "@protocol";
import { save } from "../core/documents";
import { notify } from "../core/messages";
import { icon } from "../core/tree";
import { count, dotted } from "../core/words";
import type { Suite } from "./suite";

/** Lists the tests that run the cursor's line. The user can run them all, or go to one. */
export async function showTestsOfLine(suite: Suite, { document, selection }: vscode.TextEditor): Promise<void> {
  await save([document.uri]);
  const line = selection.active.line + 1;
  const place = `${vscode.workspace.asRelativePath(document.uri)}:${line}`;
  const [{ lines, tests, notices }] = await Promise.all([
    suite.folder.request("lanehand/test/coverage", { path: document.uri.fsPath, line }),
    suite.refresh(),
  ]);
  if (tests.length === 0) {
    void notify("info", notices[0]?.text ?? (lines.length === 0 ? `No statement is on ${place}.` : `No test runs ${place}.`));
    return;
  }

  const rows = tests.map((test) => ({
    test,
    label: test.name || test.id,
    description: dotted(test.file, test.stale && "stale"),
    iconPath: icon(icons[test.status]),
  }));
  const runAll = { test: undefined, label: tests.length === 1 ? "Run it" : "Run them", iconPath: icon("run-all") };
  const picked = await vscode.window.showQuickPick([runAll, ...rows], {
    title: `${place} is run by ${count(tests.length, "test")}`,
    matchOnDescription: true,
  });
  if (picked?.test) {
    const { uri, range } = suite.items.of(picked.test);
    if (uri) await vscode.window.showTextDocument(uri, { selection: range });
  } else if (picked) {
    await suite.run(new vscode.TestRunRequest(tests.map((test) => suite.items.of(test))), {});
  }
}

const icons: Record<TestStatus, string> = { "": "circle-large", passed: "pass", failed: "error", skipped: "debug-step-over" };
