import * as vscode from "vscode";
import type { Context } from "../core/context";
import type { Place } from "./bridge";
import { emptyDraft, type Words } from "./draft";
import { editorIntents } from "./intents";
import { Surface } from "./surface";

export const tabType = "lanehand.conversationTab";

/** Surfaces owns every webview that shows a conversation or a tool call. */
export class Surfaces {
  private readonly all = new Set<Surface>();
  private readonly intents;
  private connection = 0;

  constructor(private readonly context: Context) {
    this.intents = editorIntents(context, (place) => this.openDetail(place));
    context.onDidChange(() => this.update());
    context.onDidLoad(() => {
      this.connection++;
      this.update();
    });
    context.onFolder("lanehand/entriesChanged", ({ folder }, entries) => {
      for (const { page } of this.at({ folder, session: entries.session })) page.push("entries", entries);
    });
    context.onFolder("lanehand/draftChanged", ({ folder }, draft) => {
      for (const { page } of this.at({ folder, session: draft.session || undefined })) page.push("draft", draft);
    });
    context.onFolder("lanehand/toolsChanged", ({ folder }) => {
      for (const { page, place } of this.all) if (place?.folder === folder) page.push("toolsChanged", {});
    });
  }

  /** What the sidebar shows: the selected session, or else the way to start one. */
  private selectedPlace(): Place | undefined {
    const { selected, folders } = this.context;
    if (selected) return { folder: selected.repository.folder, session: selected.session.id };
    return folders[0] && { folder: folders[0].folder };
  }

  adoptSidebar(view: vscode.WebviewView): void {
    this.adopt(view, undefined);
    view.onDidChangeVisibility(() => this.update());
  }

  adoptTab(panel: vscode.WebviewPanel, place: Place): void {
    this.adopt(panel, place);
    panel.onDidChangeViewState(() => this.update());
  }

  openTab(place: Place): void {
    this.reveal(
      place,
      this.at(place).find(({ pinned }) => pinned && pinned.detail === undefined),
    );
  }

  /** Adds to the draft that the sidebar shows, and puts the cursor there. */
  async compose(words: Words): Promise<void> {
    const place = this.selectedPlace();
    const repository = this.context.folders.find(({ folder }) => folder === place?.folder);
    if (!place || !repository) throw new Error("Lanehand works in a folder. Open one first.");
    await repository.request("lanehand/draft/add", { ...emptyDraft(place.session), ...words });
    for (const { page, pinned } of this.at(place)) if (!pinned) page.push("focus", {});
  }

  /** One tab serves all tool calls, and leaves the focus in the conversation. */
  private openDetail(place: Place): void {
    this.reveal(
      place,
      [...this.all].find(({ pinned }) => pinned?.detail !== undefined),
    );
  }

  private reveal(place: Place, existing: Surface | undefined): void {
    const preserveFocus = place.detail !== undefined;
    if (existing && "reveal" in existing.frame) {
      existing.pinned = place;
      existing.frame.reveal(undefined, preserveFocus);
      this.update();
      return;
    }
    // The call must not cover the conversation that it came from.
    const covers = preserveFocus && [...this.all].some(({ frame }) => "active" in frame && frame.active);
    const viewColumn = covers ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    this.adoptTab(vscode.window.createWebviewPanel(tabType, "Lanehand", { viewColumn, preserveFocus }, options), place);
  }

  private adopt(frame: vscode.WebviewView | vscode.WebviewPanel, pinned: Place | undefined): void {
    const surface = new Surface(this.context, frame, pinned, this.intents, () => this.update());
    this.all.add(surface);
    frame.onDidDispose(() => {
      surface.page.dispose();
      this.all.delete(surface);
      this.update();
    });
    this.update();
  }

  private at({ folder, session }: Place): Surface[] {
    return [...this.all].filter(({ place }) => place?.folder === folder && place.session === session);
  }

  private update(): void {
    for (const surface of this.all) surface.show(surface.pinned ?? this.selectedPlace(), this.connection);
    const seen = [...this.all].find(({ frame, place }) => frame.visible && place?.session && place.detail === undefined)?.place;
    const repository = this.context.folders.find(({ folder }) => folder === seen?.folder);
    this.context.inView = repository && seen?.session ? { repository, id: seen.session } : undefined;
  }
}
