import * as vscode from "vscode";
import type { Context } from "../core/context";

export function registerTrust(context: Context): void {
  context.folderCommand("trust", async (folder) => {
    const { file, grants, trusted, digest } = await folder.request("lanehand/trust/show", {});
    if (grants.length === 0) {
      void vscode.window.showInformationMessage("This project's settings run and grant nothing, so there is nothing to trust.");
      return;
    }
    const { question, effect, button } = trusted ? dialogs.trusted : dialogs.untrusted;
    const detail = `${vscode.workspace.asRelativePath(file)} ${effect}:\n\n${grants.map((grant) => `• ${grant}`).join("\n")}`;
    const picked = await vscode.window.showWarningMessage(question, { modal: true, detail }, button, "Open the File");
    if (picked === "Open the File") {
      await vscode.window.showTextDocument(vscode.Uri.file(file));
    } else if (picked) {
      await (trusted ? folder.request("lanehand/trust/revoke", {}) : folder.request("lanehand/trust/grant", { digest }));
    }
  });
}

const dialogs = {
  untrusted: {
    question: "Trust this project's Lanehand settings?",
    effect: "would run or grant the following, until it changes",
    button: "Trust",
  },
  trusted: {
    question: "This project's Lanehand settings are trusted.",
    effect: "runs or grants the following",
    button: "Stop Trusting",
  },
};
