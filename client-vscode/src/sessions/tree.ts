import type { Level, Notice, Session, SessionState } from "@protocol";
import type { Context, SessionHandle } from "../core/context";
import { remedies } from "../core/remedies";
import type { Repository } from "../core/repository";
import { byRepository, icon, type Row, RowTree } from "../core/tree";
import { badge, count, dotted, withQuotes } from "../core/words";

export function registerSessionTree(context: Context): void {
  const tree = context.own(new RowTree("lanehand.sessions"));
  const highlight = () => {
    const { selected } = context;
    if (selected) tree.highlight(rowId(selected));
  };
  context.own(tree.view.onDidChangeVisibility(highlight));
  context.onDidChange(() => {
    tree.show(byRepository(context.repositories.map((repository) => ({ repository, rows: rowsOf(repository) }))));
    const questions = context.questions.length;
    tree.view.badge = badge(questions, count(questions, "question"));
    highlight();
  });
}

function rowsOf(repository: Repository): Row[] {
  const { state, failure } = repository;
  if (failure !== undefined) {
    const command = { title: "Show Log", command: "lanehand.showLog" };
    return [{ ...noticeRow(repository, { level: "error", text: `Lanehand did not start: ${failure}` }), command }];
  }
  const open = state?.sessions.filter((session) => session.state !== "closed").reverse() ?? [];
  return [
    ...(state?.notices ?? []).map((notice) => noticeRow(repository, notice)),
    ...open.map((session) => sessionRow({ repository, session })),
  ];
}

function noticeRow(repository: Repository, { level, text, remedy }: Notice): Row {
  return {
    label: withQuotes(text),
    tooltip: withQuotes(text),
    iconPath: icon(level, levelColours[level]),
    command: remedy && { ...remedies[remedy], arguments: [{ repository }] },
  };
}

function sessionRow(handle: SessionHandle): Row & SessionHandle {
  const { session } = handle;
  const look = looks[session.state];
  return {
    ...handle,
    id: rowId(handle),
    label: session.title,
    description: describe(session),
    tooltip: [session.title, dotted(session.id, session.agentName, session.model, session.mode), withQuotes(session.detail ?? "")]
      .filter(Boolean)
      .join("\n"),
    iconPath: icon(look.icon ?? restingIcon(session), look.colour),
    contextValue: session.actions.join(" "),
    command: { title: "Show", command: "lanehand.session.show", arguments: [handle] },
  };
}

/** What a session is doing, in a few words. */
export function describe(session: Session): string {
  return dotted(
    session.id,
    looks[session.state].words,
    session.changes > 0 && `${count(session.changes, "file")} to review`,
    session.branch,
    session.agentName,
  );
}

function restingIcon({ kind, changes }: Session): string {
  if (kind === "terminal") return "terminal";
  return changes > 0 ? "diff-multiple" : "comment-discussion";
}

function rowId({ repository, session }: SessionHandle): string {
  return `${repository.folder} ${session.id}`;
}

const levelColours: Record<Level, string> = {
  info: "problemsInfoIcon.foreground",
  warning: "problemsWarningIcon.foreground",
  error: "problemsErrorIcon.foreground",
};

const looks: Record<SessionState, { words?: string; icon?: string; colour?: string }> = {
  idle: {},
  starting: { words: "starting", icon: "loading~spin" },
  waiting: { words: "waiting its turn", icon: "watch" },
  running: { words: "working", icon: "loading~spin" },
  asking: { words: "needs your answer", icon: "question", colour: levelColours.warning },
  interrupted: { words: "interrupted", icon: "debug-pause", colour: levelColours.warning },
  failed: { words: "failed", icon: "error", colour: levelColours.error },
  closed: { words: "closed", icon: "archive" },
};
