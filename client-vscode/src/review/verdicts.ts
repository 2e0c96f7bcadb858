import * as vscode from "vscode";
import type { Judged, Judgement, Verdict } from "@protocol";
import type { Context } from "../core/context";
import { notify } from "../core/messages";
import { count } from "../core/words";
import { type FileTarget, reloaded, targetFile } from "./editors";
import type { Edits } from "./edits";
import { ahead, goTo, type Place, places, underCursor } from "./navigation";
import type { Reviews } from "./store";
import { offerUndo } from "./undo";

const verdicts = { accept: "accepted", reject: "rejected", reset: "pending" } satisfies Record<string, Verdict>;

export function registerVerdicts(context: Context, reviews: Reviews, edits: Edits): void {
  async function judge(judgement: Omit<Judgement, "id">): Promise<Judged> {
    const { repository, review } = await reviews.settled();
    try {
      const judged = await repository.request("lanehand/review/judge", {
        id: review.id,
        revision: review.revision,
        ...judgement,
      });
      if (judged.conflicts.length > 0) {
        void notify(
          "warning",
          `Left ${count(judged.conflicts.length, "hunk")} in place, since someone changed those lines after the agent. Edit them by hand, or accept them.`,
        );
      }
      if (judged.sent) await context.reveal(repository, judged.sent.session);
      else if (judged.undo && judged.hunks.length > 1)
        void offerUndo(context, repository, `Marked ${count(judged.hunks.length, "hunk")} as ${judgement.verdict}.`, [
          judged.undo,
        ]);
      return judged;
    } finally {
      await reviews.refresh();
    }
  }

  /** From the keyboard: judges the hunk at the cursor and moves on. Between hunks it only moves, so nothing unseen is judged. */
  async function judgeAtCursor(verdict: Verdict): Promise<void> {
    const here = underCursor(reviews.current, edits);
    const order = ahead(reviews.current, edits).map(({ hunk }) => hunk.id);
    if (here) await judge({ verdict, hunks: [here.hunk.id] });
    await reviews.tidying;
    if (!reviews.active || verdict === "pending") return;
    const pending = new Map(
      places(reviews.active.review)
        .filter(({ hunk }) => hunk.verdict === "pending")
        .map((place) => [place.hunk.id, place]),
    );
    const open = reviews.active;
    const next = pending.get(order.find((id) => pending.has(id)) ?? "");
    if (next && next.file.path === here?.file.path) await reloaded(open, next.file);
    await goTo(open, edits, next);
  }

  /** A key that comes while the cursor is still on its way would judge the last hunk again, so it is dropped. */
  let moving = false;
  async function judgeByKey(verdict: Verdict): Promise<void> {
    if (moving) return;
    moving = true;
    await judgeAtCursor(verdict).finally(() => (moving = false));
  }

  for (const [name, verdict] of Object.entries(verdicts)) {
    context.command(
      `review.${name}Hunk`,
      (given?: Partial<Place>) => (given?.hunk ? judge({ verdict, hunks: [given.hunk.id] }) : judgeByKey(verdict)),
      (args) => [args, reviews.active && underCursor(reviews.active, edits)?.hunk.id],
    );
    if (verdict === "pending") continue;
    context.command(`review.${name}File`, (...args: FileTarget[]) =>
      judge({ verdict, paths: [targetFile(reviews.current, args).path] }),
    );
    context.command(`review.${name}All`, () => judge({ verdict }));
  }
  context.command("review.rejectWithComment", async () => {
    const comment = await vscode.window.showInputBox({
      title: "Reject All and Tell the Agent Why",
      placeHolder: "What should it do instead?",
      ignoreFocusOut: true,
    });
    if (comment) await judge({ verdict: "rejected", comment });
  });
}
