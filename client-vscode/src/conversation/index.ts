import * as vscode from "vscode";
import type { Context, SessionHandle } from "../core/context";
import { startSession } from "../sessions/commands";
import { selection } from "./attachments";
import type { Place } from "./bridge";
import { handOverDrafts } from "./releasedDrafts";
import { Surfaces, tabType } from "./surfaces";

/** The conversation: in the sidebar for the selected session, and in editor tabs for any. */
export function registerConversation(context: Context): void {
  const surfaces = new Surfaces(context);
  context.own(
    vscode.window.registerWebviewViewProvider(
      "lanehand.conversation",
      { resolveWebviewView: (view) => surfaces.adoptSidebar(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  );
  context.own(
    vscode.window.registerWebviewPanelSerializer(tabType, {
      deserializeWebviewPanel(panel, place: Place | undefined) {
        if (place) surfaces.adoptTab(panel, place);
        else panel.dispose();
        return Promise.resolve();
      },
    }),
  );

  context.command("conversation.openInEditor", async (given?: Partial<SessionHandle>) => {
    let handle = given?.repository && given.session ? { repository: given.repository, session: given.session } : context.selected;
    const folder = handle ? undefined : await context.pickFolder();
    if (folder) handle = await startSession(context, folder, {});
    if (handle) surfaces.openTab({ folder: handle.repository.folder, session: handle.session.id });
  });
  context.command("conversation.attach", async (clicked?: vscode.Uri, chosen?: vscode.Uri[]) => {
    const selected = Array.isArray(chosen) ? undefined : selection();
    const files = Array.isArray(chosen) ? chosen : [clicked ?? vscode.window.activeTextEditor?.document.uri];
    const attachments = selected ? [selected] : files.flatMap((file) => (file?.scheme === "file" ? [{ path: file.fsPath }] : []));
    if (attachments.length === 0) throw new Error("There is nothing to attach. Open a file first.");
    await vscode.commands.executeCommand("lanehand.conversation.focus");
    await surfaces.compose({ text: "", attachments });
  });
  const released = vscode.Uri.joinPath(context.extension.globalStorageUri, "drafts").fsPath;
  context.onDidLoad((repository) => context.quietly(() => handOverDrafts(released, repository)));
}
