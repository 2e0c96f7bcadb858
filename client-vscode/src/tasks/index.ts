import type { Context } from "../core/context";
import type { ReviewFeature } from "../review";
import type { Boards } from "./boards";
import { registerTaskCommands } from "./commands";
import { registerDocuments } from "./documents";
import { registerExecute } from "./execute";
import { registerGoalCommands } from "./goals";
import { registerHistory } from "./history";
import { registerLenses } from "./lenses";
import { registerManager } from "./manager";
import { registerOptionsLook } from "./optionsLook";
import { registerPlan } from "./plan";
import { registerPulls } from "./pulls";
import { registerQuestions } from "./questions";
import { registerQueueCommands } from "./queues";
import { registerReport } from "./report";
import { registerTaskReview } from "./review";
import { keepWorktreesOutOfSourceControl } from "./sourceControl";

/** The task panel: its five sections, the Manager, and tasks as documents. */
export function registerTasks(context: Context, boards: Boards, review: ReviewFeature): void {
  registerPlan(context, boards);
  registerExecute(context, boards);
  registerQuestions(context);
  registerTaskReview(context, boards, review);
  registerHistory(context, boards);
  registerManager(context, boards);
  registerReport(context);
  registerDocuments(context, boards);
  registerLenses(context, boards);
  registerOptionsLook(context);
  registerTaskCommands(context);
  registerGoalCommands(context);
  registerQueueCommands(context);
  registerPulls(context);
  keepWorktreesOutOfSourceControl(context);
}
