import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Context } from "../core/context";
import { remedies } from "../core/remedies";
import type { Repository } from "../core/repository";
import { type Handlers, Page, runCommand } from "../webview/page";
import { type EditorIntents, type Pushes, relayed } from "./bridge";

/** The settings page: one tab for each workspace folder. */
export function registerSettings(context: Context): void {
  const open = new Map<Repository, { panel: vscode.WebviewPanel; refresh: () => void }>();
  const refresh = (folder: Repository) => open.get(folder)?.refresh();
  context.onFolder("lanehand/settingsChanged", refresh);
  context.onFolder("lanehand/questionsChanged", refresh);
  context.onDidLoad(refresh);

  const adopt = (panel: vscode.WebviewPanel, folder: Repository) => {
    const onReady = (): void => page.push("refresh", { folder: folder.folder, name: folder.name });
    const page = new Page<EditorIntents, Pushes>(context, panel.webview, { bundle: "settings", relayed, handlers, onReady });
    open.set(folder, { panel, refresh: onReady });
    panel.onDidDispose(() => {
      page.dispose();
      open.delete(folder);
    });
  };
  context.folderCommand("settings.open", (folder) => {
    const existing = open.get(folder);
    existing?.panel.reveal();
    if (existing) return;
    adopt(
      vscode.window.createWebviewPanel(tabType, "Lanehand Settings", vscode.ViewColumn.Active, { enableFindWidget: true }),
      folder,
    );
  });
  context.own(
    vscode.window.registerWebviewPanelSerializer(tabType, {
      async deserializeWebviewPanel(panel, state: { folder?: string } | undefined) {
        await context.ready;
        const folder = context.folders.find((each) => each.folder === state?.folder);
        if (folder && !open.has(folder)) adopt(panel, folder);
        else panel.dispose();
      },
    }),
  );
}

const tabType = "lanehand.settings";

const handlers: Handlers<EditorIntents> = {
  async openFile({ scope }, folder) {
    const { file } = await folder.request("lanehand/settings/page", { scope });
    // An untitled document with a path is saved there, so looking creates nothing.
    await vscode.window.showTextDocument(vscode.Uri.file(file).with(existsSync(file) ? {} : { scheme: "untitled" }));
  },
  remedy: ({ remedy }, repository) => runCommand(remedies[remedy].command, { repository }),
};
