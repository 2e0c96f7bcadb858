import * as vscode from "vscode";
import type { Repository } from "../core/repository";
import type { Items } from "./items";

/** Attaches the recorded coverage to a run, which the editor then shows in the gutter. Returns the number of files. */
export async function addCoverage(run: vscode.TestRun, folder: Repository, items: Items): Promise<number> {
  const files = await folder.request("lanehand/test/coverageSummary", {});
  for (const { file, covered, runnable } of files)
    run.addCoverage(new vscode.FileCoverage(items.uri(file), new vscode.TestCoverageCount(covered, runnable)));
  return files.length;
}

/** A line's count is the number of tests that run it. */
export async function loadDetails(folder: Repository, { uri }: vscode.FileCoverage): Promise<vscode.StatementCoverage[]> {
  const { lines } = await folder.request("lanehand/test/coverage", { path: uri.fsPath });
  return lines.map(({ line, count }) => new vscode.StatementCoverage(count, new vscode.Position(line - 1, 0)));
}
