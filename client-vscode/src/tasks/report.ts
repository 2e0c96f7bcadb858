import * as vscode from "vscode";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { pickRepository } from "./pick";
import { reportPage } from "./reportPage";

/** Shows the report in a tab. It is read when asked for and when the tab comes back into view, so it never moves under the reader. */
export function registerReport(context: Context): void {
  const panels = new Map<Repository, vscode.WebviewPanel>();

  function open(repository: Repository): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel("lanehand.report", "Task Report", vscode.ViewColumn.Active, {
      enableFindWidget: true,
      localResourceRoots: [],
    });
    let wasVisible = true;
    panel.onDidChangeViewState(() => {
      if (panel.visible && !wasVisible) context.quietly(() => draw(repository));
      wasVisible = panel.visible;
    });
    panel.onDidDispose(() => panels.delete(repository));
    panels.set(repository, panel);
    return panel;
  }

  async function draw(repository: Repository): Promise<void> {
    const report = await repository.request("lanehand/report", {});
    const panel = panels.get(repository);
    if (panel) panel.webview.html = reportPage(report);
  }

  context.command("manager.report", async () => {
    const repository = await pickRepository(context);
    if (!repository) return;
    (panels.get(repository) ?? open(repository)).reveal();
    await draw(repository);
  });
}
