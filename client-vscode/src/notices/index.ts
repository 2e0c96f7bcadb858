import * as vscode from "vscode";
import type { Context } from "../core/context";
import { showNotice } from "../core/messages";
import type { Boards } from "../tasks/boards";
import { registerQuestions } from "./questions";
import { registerStatusItem } from "./status";
import { registerTrust } from "./trust";

export function registerNotices(context: Context, boards: Boards): void {
  registerStatusItem(context, boards);
  registerQuestions(context);
  registerTrust(context);
  context.on("lanehand/notified", (repository, notice) => showNotice(notice, { repository }));

  const tellFocus = () => {
    const on = vscode.window.state.focused;
    for (const each of context.repositories) context.quietly(() => each.request("lanehand/presence", { on }));
  };
  context.onDidLoad(tellFocus);
  context.own(vscode.window.onDidChangeWindowState(tellFocus));

  // A standing notice stays in the Sessions view, so it pops up only when it is new.
  const standing = new Map<string, string[]>();
  context.onDidLoad((repository) => {
    const { root = "", notices = [] } = repository.state ?? {};
    const fresh = notices.filter(({ text }) => !standing.get(root)?.includes(text));
    standing.set(
      root,
      notices.map(({ text }) => text),
    );
    for (const notice of fresh) void showNotice(notice, { repository });
  });

  const settings = context.own(vscode.workspace.createFileSystemWatcher("**/.lanehand/config.toml"));
  for (const onEvent of [settings.onDidCreate, settings.onDidChange, settings.onDidDelete]) {
    context.own(onEvent(() => context.connect()));
  }
}
