import * as vscode from "vscode";
import type { StatusKind } from "@protocol";
import type { Context, SessionHandle } from "../core/context";
import type { Boards } from "../tasks/boards";

/** The status bar counts what `lanehand status` lists, and a click goes to the most pressing. */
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

/** How each kind of item is shown, the most pressing first. `view` lists the tasks of that kind, and `act` goes to a session. */
const looks: { kind: StatusKind; icon: string; words: string; view: string; act?: string }[] = [
  { kind: "question", icon: "question", words: "waiting for you", view: "questions" },
  { kind: "interrupted", icon: "debug-pause", words: "interrupted", view: "execute" },
  { kind: "failed", icon: "error", words: "failed", view: "execute" },
  { kind: "stalled", icon: "debug-pause", words: "paused", view: "execute" },
  { kind: "review", icon: "diff-multiple", words: "to review", view: "review", act: "review" },
  { kind: "pull", icon: "git-pull-request", words: "to follow up", view: "review" },
  { kind: "incoming", icon: "inbox", words: "incoming", view: "plan" },
  { kind: "running", icon: "loading~spin", words: "working", view: "execute" },
];

function mostPressing(context: Context, boards: Boards): Report {
  const failure = context.folders.find((folder) => folder.failure !== undefined)?.failure;
  if (failure !== undefined) return { icon: "error", tooltip: failure, command: "lanehand.showLog" };
  const groups = looks.map((look) => ({ ...look, listed: boards.listed(look.kind) })).filter(({ listed }) => listed.length > 0);
  const [top] = groups;
  const [first] = top?.listed ?? [];
  if (!top || !first)
    return { icon: "comment-discussion", tooltip: "Show the conversation", command: "lanehand.conversation.focus" };
  const { repository, item } = first;
  const session = item.task ? undefined : repository.session(item.session);
  const lines = groups.flatMap(({ words, listed }) => listed.map((each) => `${each.item.id} ${each.item.title}: ${words}`));
  return {
    icon: top.icon,
    words: groups.map(({ words, listed }) => `${listed.length} ${words}`).join(", "),
    tooltip: lines.slice(0, 20).join("\n"),
    command: session ? `lanehand.session.${top.act ?? "show"}` : `lanehand.tasks.${top.view}.focus`,
    handle: session && { repository, session },
  };
}
