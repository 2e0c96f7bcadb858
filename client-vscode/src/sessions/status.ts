import * as vscode from "vscode";
import type { Session } from "@protocol";
import type { Context } from "../core/context";

/** What the status bar reports, the most pressing first. A click goes to the first session that it counts. */
const reports: { matches: (session: Session) => boolean; icon: string; words: string; command: string; background?: string }[] = [
  {
    matches: ({ state }) => state === "asking",
    icon: "question",
    words: "waiting for you",
    command: "show",
    background: "statusBarItem.warningBackground",
  },
  {
    matches: ({ state }) => ["starting", "waiting", "running"].includes(state),
    icon: "loading~spin",
    words: "working",
    command: "show",
  },
  { matches: ({ state }) => state === "interrupted", icon: "debug-pause", words: "interrupted", command: "show" },
  {
    matches: ({ state, changes }) => state !== "closed" && changes > 0,
    icon: "diff-multiple",
    words: "to review",
    command: "review",
  },
];

export function registerStatusItem(context: Context): void {
  const item = context.own(vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left));
  item.name = "Lanehand";
  context.onDidChange(() => {
    Object.assign(item, status(context));
    if (context.folders.some(({ state, failure }) => state ?? failure)) item.show();
    else item.hide();
  });
}

function status(context: Context): Pick<vscode.StatusBarItem, "text" | "tooltip" | "command" | "backgroundColor"> {
  const failure = context.folders.find((folder) => folder.failure !== undefined)?.failure;
  if (failure !== undefined) {
    return { text: "$(error) Lanehand", tooltip: failure, command: "lanehand.showLog", backgroundColor: undefined };
  }
  const { sessions } = context;
  // A task's question, or the Manager's, waits while no session does.
  const questions = context.repositories.flatMap(({ state }) => state?.questions ?? []);
  if (questions.some(({ task, session }) => task !== undefined || session === undefined)) {
    return {
      text: `$(question) Lanehand: ${questions.length} waiting for you`,
      tooltip: "Show the questions",
      command: "lanehand.tasks.questions.focus",
      backgroundColor: new vscode.ThemeColor("statusBarItem.warningBackground"),
    };
  }
  for (const { matches, icon, words, command, background } of reports) {
    const counted = sessions.filter(({ session }) => matches(session));
    if (counted.length === 0) continue;
    return {
      text: `$(${icon}) Lanehand: ${counted.length} ${words}`,
      tooltip: counted.map(({ session }) => session.title).join("\n"),
      command: { title: "Show", command: `lanehand.session.${command}`, arguments: [counted[0]] },
      backgroundColor: background === undefined ? undefined : new vscode.ThemeColor(background),
    };
  }
  return {
    text: "$(comment-discussion) Lanehand",
    tooltip: "Show the conversation",
    command: "lanehand.conversation.focus",
    backgroundColor: undefined,
  };
}
