import * as vscode from "vscode";
import type { Session, SessionState } from "@protocol";
import type { Context, SessionHandle } from "../core/context";
import { count } from "../core/words";
import type { Boards } from "../tasks/boards";

/** The status bar names the most pressing thing, and a click goes there. */
export function registerStatusItem(context: Context, boards: Boards): void {
  const item = context.own(vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left));
  item.name = "Lanehand";
  // A command with arguments is made anew at each redraw, and a click that crosses one would fail.
  item.command = "lanehand.status.open";
  context.command("status.open", () => {
    const { command, handle } = mostPressing(context, boards);
    return vscode.commands.executeCommand(command, ...(handle ? [handle] : []));
  });
  const draw = () => {
    const { icon, words, tooltip } = mostPressing(context, boards);
    item.text = `$(${icon}) Lanehand${words ? `: ${words}` : ""}`;
    item.tooltip = tooltip;
    item.backgroundColor = icon === "question" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (context.folders.some(({ state, failure }) => state ?? failure)) item.show();
    else item.hide();
  };
  context.onDidChange(draw);
  boards.onDidChange(draw);
}

interface Report {
  icon: string;
  words?: string;
  tooltip: string;
  command: string;
  handle?: SessionHandle;
}

function mostPressing(context: Context, boards: Boards): Report {
  const { sessions, questions } = context;
  const failure = context.folders.find((folder) => folder.failure !== undefined)?.failure;
  if (failure !== undefined) return { icon: "error", tooltip: failure, command: "lanehand.showLog" };
  // A task's question, or the Manager's, waits while no session does.
  if (questions.some(({ question }) => question.task !== undefined || question.session === undefined)) {
    const words = `${questions.length} waiting for you`;
    return { icon: "question", words, tooltip: "Show the questions", command: "lanehand.tasks.questions.focus" };
  }

  const ofSessions = (icon: string, words: string, matches: (session: Session) => boolean, action = "show") => {
    const counted = sessions.filter(({ session }) => matches(session));
    if (counted.length === 0) return undefined;
    const tooltip = counted.map(({ session }) => session.title).join("\n");
    return { icon, words: `${counted.length} ${words}`, tooltip, command: `lanehand.session.${action}`, handle: counted[0] };
  };
  const ofTasks = () => {
    const waiting = boards.count("review");
    if (waiting === 0) return undefined;
    const words = `${count(waiting, "task")} to review`;
    return { icon: "diff-multiple", words, tooltip: "Show them", command: "lanehand.tasks.review.focus" };
  };
  return (
    ofSessions("question", "waiting for you", within("asking")) ??
    ofSessions("loading~spin", "working", within("starting", "waiting", "running")) ??
    ofSessions("debug-pause", "interrupted", within("interrupted")) ??
    ofSessions("diff-multiple", "to review", ({ state, changes }) => state !== "closed" && changes > 0, "review") ??
    ofTasks() ??
    ofSessions("error", "failed", within("failed")) ??
    resting
  );
}

const resting = { icon: "comment-discussion", tooltip: "Show the conversation", command: "lanehand.conversation.focus" };

function within(...states: SessionState[]): (session: Session) => boolean {
  return ({ state }) => states.includes(state);
}
