import path from "node:path";
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import type { ReviewFile, Side } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import { rowArgument } from "../core/tree";
import { resultUri, type SideName, sideOf, sideUri } from "./sides";
import type { OpenReview, Reviews } from "./store";

/** Keeps tabs and the open review in step: a review's tab opens that review, and a finished review's tabs close. */
export function registerEditors(context: Context, reviews: Reviews): void {
  const { tabGroups } = vscode.window;
  const tabsChanged: vscode.Event<unknown> = (listener) =>
    vscode.Disposable.from(
      tabGroups.onDidChangeTabs(listener),
      tabGroups.onDidChangeTabGroups(listener),
      reviews.onDidChange(() => listener(undefined)),
    );

  let lastTab: vscode.Tab | undefined;
  const follow = async () => {
    await context.ready;
    const shown = activeTab();
    if (shown?.tab === lastTab) return;
    lastTab = shown?.tab;
    const repository = shown && context.folderOf(vscode.Uri.parse(shown.folder));
    if (repository && !reviews.active?.is(repository, shown.id))
      await reviews.open(repository, shown.id).catch(() => close(shown));
  };
  context.own(tabsChanged(() => context.quietly(follow)));
  context.quietly(follow);

  const tidyOnce = coalesce(() => tidy(reviews));
  reviews.onDidChange(() => context.quietly(() => (reviews.tidying = tidyOnce())));
  context.when("reviewTab", () => activeTab()?.side ?? "", tabsChanged);
  context.when("reviewFile", () => reviews.active?.file(activeTab()?.path)?.actions.join(" ") ?? "", tabsChanged);

  for (const [name, side] of [
    ["openFile", "base"],
    ["sinceLastRound", "lastRound"],
  ] as const) {
    context.command(`review.${name}`, (...args: FileTarget[]) =>
      showFile(reviews.current, targetFile(reviews.current, args), side),
    );
  }
}

/** A row of the tree or a lens names its file. From anywhere else, a command is about the file on screen. */
export interface FileTarget {
  file?: ReviewFile;
}

export function targetFile(open: OpenReview, args: FileTarget[]): ReviewFile {
  const named = rowArgument(args)?.file?.path ?? activeTab()?.path;
  const editor = vscode.window.activeTextEditor;
  const file = named === undefined ? editor && open.fileAt(editor.document.uri) : open.file(named);
  if (!file) throw new Error("This file is not part of the review. Pick one in the Review view.");
  return file;
}

/** Opens a file's diff with the cursor on a line, which counts from 1. It stays with a comparison that is already on screen. */
export function showHunk(open: OpenReview, file: ReviewFile, line: number): Promise<void> {
  const tab = activeTab();
  return showFile(open, file, tab?.path === file.path && tab.side === "lastRound" ? "lastRound" : "base", line);
}

async function showFile(
  open: OpenReview,
  file: ReviewFile,
  against: Side,
  line = file.hunks[0]?.current.start ?? 1,
): Promise<void> {
  const result = resultUri(open, file);
  const top = Math.max(line - 1, 0);
  const options: vscode.TextDocumentShowOptions = { selection: new vscode.Range(top, 0, top, 0) };
  if (file.binary) {
    await vscode.window.showTextDocument(result, options);
    return;
  }
  const title = `${path.posix.basename(file.path)} (${against === "base" ? "Review" : "Since Last Round"})`;
  await vscode.commands.executeCommand("vscode.diff", sideUri(open, file, against), result, title, options);
}

/** Resolves once the editor has read a file that a verdict has rewritten. Until then, its lines are not the review's. */
export async function reloaded(open: OpenReview, file: ReviewFile): Promise<void> {
  const document = vscode.workspace.textDocuments.find(({ uri }) => open.fileAt(uri) === file);
  if (!document || !file.exists || file.binary) return;
  const { text } = await open.repository.request("lanehand/review/text", {
    id: open.review.id,
    path: file.path,
    side: "current",
  });
  const lineCount = text.split("\n").length;
  for (let left = 200; left > 0 && document.lineCount !== lineCount && !document.isDirty; left--) await setTimeout(10);
}

/** Closes the tabs of files that have left their review, and reopens one whose file was deleted or brought back. */
async function tidy(reviews: Reviews): Promise<void> {
  const { active, all } = reviews;
  for (const shown of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.flatMap((tab) => reviewTab(tab) ?? []))) {
    if (active?.review.id !== shown.id || active.repository.folder !== shown.folder) {
      if (!all.some(({ repository, summary }) => repository.folder === shown.folder && summary.id === shown.id))
        await close(shown);
      continue;
    }
    const file = active.file(shown.path);
    if (file && resultUri(active, file).toString() === shown.result.toString()) continue;
    const wasActive = shown.tab.isActive;
    await close(shown);
    if (file && wasActive) await showFile(active, file, "base");
  }
}

async function close({ tab }: ReviewTab): Promise<void> {
  if (!tab.isDirty) await vscode.window.tabGroups.close(tab, true);
}

interface ReviewTab extends SideName {
  tab: vscode.Tab;
  result: vscode.Uri;
}

export function activeTab(): ReviewTab | undefined {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  return tab && reviewTab(tab);
}

function reviewTab(tab: vscode.Tab): ReviewTab | undefined {
  const { input } = tab;
  const [ours, result] =
    input instanceof vscode.TabInputTextDiff
      ? [input.original, input.modified]
      : input instanceof vscode.TabInputText
        ? [input.uri, input.uri]
        : [];
  const name = ours && sideOf(ours);
  return name && result && { ...name, tab, result };
}
