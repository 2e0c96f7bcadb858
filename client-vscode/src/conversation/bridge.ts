import type {
  Answer,
  Attachment,
  Draft,
  EntryRef,
  Link,
  Methods,
  NewSession,
  None,
  Notice,
  Question,
  Remedy,
  Session,
  SessionAction,
  SessionRef,
  Transcript,
} from "@protocol";
import type { Words } from "./draft";

/** The server's methods that the page may call. */
export const relayed = [
  "lanehand/agent/list",
  "lanehand/draft/get",
  "lanehand/draft/set",
  "lanehand/session/entries",
  "lanehand/session/entry",
  "lanehand/session/recall",
  "lanehand/session/update",
  "lanehand/tool/disable",
  "lanehand/tool/enable",
  "lanehand/tool/list",
  "lanehand/tool/reconnect",
  "lanehand/tool/signIn",
  "lanehand/tool/signOut",
] as const;

/** What the page may ask of the extension. */
export type Intents = Pick<Methods, (typeof relayed)[number]> & EditorIntents;

/** The intents that need the editor. Paths are absolute, or relative to `dir`. */
export interface EditorIntents {
  /** Creates a session and shows it. */
  start: { params: NewSession; result: unknown };
  /** Sends a prompt to a session, or to a new one. */
  send: { params: { to: SessionRef | NewSession; words: Words; queue: boolean }; result: SessionRef };
  rewind: { params: SessionRef & { turn: number }; result: unknown };
  fork: { params: SessionRef & { turn: number }; result: unknown };
  act: { params: SessionRef & { action: SessionAction }; result: unknown };
  answer: { params: Answer; result: unknown };
  /** Opens the plan that a task waits to have approved. */
  editPlan: { params: { task: string }; result: unknown };
  remedy: { params: { session?: string; remedy: Remedy }; result: unknown };
  show: { params: SessionRef; result: unknown };
  /** Opens a tool call in an editor beside the view. */
  showDetail: { params: EntryRef; result: unknown };
  showSettings: { params: None; result: unknown };
  /** Lists what can be attached, best first. */
  findAttachments: { params: { query: string }; result: Attachment[] };
  /** Returns those of the paths that name a file. */
  findFiles: { params: { dir: string; paths: string[] }; result: string[] };
  open: { params: { dir: string; link: Link }; result: unknown };
  /** Opens the whole text of an entry in a read-only editor. */
  openEntry: { params: EntryRef; result: unknown };
  /** Opens text in a read-only editor. */
  openText: { params: { title: string; text: string }; result: unknown };
  copy: { params: { text: string }; result: unknown };
}

/** What the extension tells the page. */
export interface Pushes {
  view: View;
  entries: Transcript;
  draft: Draft;
  /** Puts the cursor in the prompt. */
  focus: None;
  toolsChanged: None;
}

/** Place is what a page shows. A tab is restored from it. */
export interface Place {
  /** The URI of the workspace folder. */
  folder: string;
  session?: string;
  /** The index of the one tool call that the page shows in place of the conversation. */
  detail?: number;
}

/** View is all that the page shows, apart from the entries. */
export interface View {
  phase: "noFolder" | "connecting" | "ready";
  place?: Place;
  /** The folder that paths are shown relative to. */
  dir: string;
  /** Goes up with each new connection to the daemon, after which entries are read again. */
  connection: number;
  session?: Session;
  /** Sessions to offer while none is shown. */
  recent: Session[];
  questions: Question[];
  notices: Notice[];
}
