import * as vscode from "vscode";
import type { Context } from "../core/context";
import { type Handlers, Page } from "../webview/page";
import { type EditorIntents, type Place, type Pushes, relayed, type View } from "./bridge";

const mostRecent = 5;

/** Surface is one webview: the sidebar's, which follows the selection, or a tab's, which is pinned to a place. */
export class Surface {
  readonly page: Page<EditorIntents, Pushes>;
  place: Place | undefined;
  /** The view that the page has, to spare it the changes of other sessions. */
  private sent = "";

  constructor(
    private readonly context: Context,
    readonly frame: vscode.WebviewView | vscode.WebviewPanel,
    public pinned: Place | undefined,
    handlers: Handlers<EditorIntents>,
    update: () => void,
  ) {
    const onReady = () => {
      this.sent = "";
      update();
    };
    this.page = new Page(context, frame.webview, { bundle: "conversation", relayed, handlers, onReady });
  }

  show(place: Place | undefined, connection: number): void {
    this.place = place;
    const view = { ...this.stateAt(place), connection };
    const text = JSON.stringify(view);
    if (text === this.sent) return;
    this.sent = text;
    this.page.push("view", view);
    const title = view.session?.title;
    if ("reveal" in this.frame) this.frame.title = place?.detail === undefined ? (title ?? "Lanehand") : "Tool Call";
    else this.frame.title = view.session ? `${view.session.id} ${title}` : undefined;
  }

  private stateAt(place: Place | undefined): Omit<View, "connection"> {
    const repository = this.context.folders.find(({ folder }) => folder === place?.folder);
    const { state, failure } = repository ?? {};
    const session = repository?.session(place?.session);
    const recent = session ? [] : (state?.sessions ?? []).filter((each) => each.state !== "closed");
    const opening = vscode.workspace.workspaceFolders?.length ? "connecting" : "noFolder";
    return {
      phase: state || failure ? "ready" : opening,
      place,
      dir: session?.dir ?? (place ? vscode.Uri.parse(place.folder).fsPath : ""),
      session,
      recent: recent.sort((a, b) => b.updated - a.updated).slice(0, mostRecent),
      questions: state?.questions.filter((question) => session && question.session === session.id) ?? [],
      notices: failure ? [{ level: "error", text: failure }] : (state?.notices ?? []),
    };
  }
}
