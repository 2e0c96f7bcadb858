import * as vscode from "vscode";
import type { EvidenceState } from "@protocol";
import type { Context } from "../core/context";
import { clip, count, dotted, withoutIcons } from "../core/words";
import { evidenceIcon } from "./evidence";
import type { Reviews } from "./store";

/** The open review's test result in the status bar, and the commands that run its tests or ask for more. */
export function registerTests(context: Context, reviews: Reviews): void {
  // A long run must not hold up that of another review.
  const command = (name: string, run: () => unknown) =>
    context.command(`review.${name}`, run, () => [reviews.active?.repository, reviews.active?.review.id]);

  command("test", async () => {
    const { repository, review } = await reviews.settled();
    const progress = { location: vscode.ProgressLocation.Notification, title: "Running the review's tests…" };
    await vscode.window.withProgress(progress, () => repository.request("lanehand/review/test", { id: review.id }));
    await reviews.refresh();
  });
  command("cover", async () => {
    const { repository, review } = await reviews.settled();
    const { sent } = await repository.request("lanehand/review/cover", { id: review.id }).finally(reviews.refresh);
    if (sent) await context.reveal(repository, sent.session);
  });
  registerResultItem(context, reviews);
}

function registerResultItem(context: Context, reviews: Reviews): void {
  const item = context.own(vscode.window.createStatusBarItem("tests", vscode.StatusBarAlignment.Left, -0.5));
  item.name = "Lanehand Review's Tests";
  item.command = "lanehand.review.focus";
  reviews.onDidChange(() => {
    const tests = reviews.active?.review.tests;
    if (!tests) {
      item.hide();
      return;
    }
    const untested = tests.untestedLines ? count(tests.untestedLines, "untested line") : undefined;
    const background = backgrounds[tests.state];
    item.text = `$(${evidenceIcon(tests.state).id}) Tests: ${dotted(withoutIcons(clip(tests.text, 40)), untested)}`;
    item.tooltip = `Tests: ${tests.text}`;
    item.backgroundColor = background && new vscode.ThemeColor(background);
    item.show();
  });
}

const backgrounds: Partial<Record<EvidenceState, `statusBarItem.${string}`>> = {
  failed: "statusBarItem.errorBackground",
  incomplete: "statusBarItem.warningBackground",
};
