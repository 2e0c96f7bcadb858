import * as vscode from "vscode";
import type { Preview, Publication } from "@protocol";
import { notify, sentenceOf, waiting } from "../core/messages";
import { showText } from "../core/texts";
import { clip } from "../core/words";
import type { Subject } from "./rows";

const [now, asDraft, withOptions] = ["Publish", "Publish as Draft", "Options…"];

/** Shows what would be published, again after each option that the user changes, and then does it. */
export async function publish({ repository, branch: target }: Subject): Promise<void> {
  for (let wanted: Publication | undefined = { target }; wanted; wanted = await withOption(wanted)) {
    const request = wanted;
    let preview: Preview;
    try {
      preview = await asking(() => repository.request("lanehand/publish/preview", request));
    } catch (error) {
      if (await notify("error", sentenceOf(error), { title: withOptions })) continue;
      return;
    }
    const choice = await confirm(preview);
    if (choice === withOptions) continue;
    if (!choice) return;
    const agreed = { ...request, version: preview.version, draft: choice === asDraft };
    const done = await asking(() => repository.request("lanehand/publish", agreed), "Publishing…");
    void notify("info", done.text, ...(done.url ? [{ title: "Open" }] : [])).then((open) => open && browse(done.url));
    return;
  }
}

async function confirm({ text, title, body, commits, notes, opens }: Preview): Promise<string | undefined> {
  const listed = commits.map(({ id, subject, author }) => `${id.slice(0, 7)} ${subject} (${author})`);
  if (title) await showText("Pull request.md", `# ${title}\n\n${body ?? ""}\n`);
  const detail = [clip(listed.join("\n"), 2000), ...notes].join("\n\n");
  return vscode.window.showInformationMessage(text, { modal: true, detail }, now, ...(opens ? [asDraft] : []), withOptions);
}

/** The server's errors name the command line's flags, so each option shows its own. */
async function withOption(wanted: Publication): Promise<Publication | undefined> {
  const box = (ticked?: boolean) => (ticked ? "$(pass-filled)" : "$(circle-large-outline)");
  const base = { label: "$(git-merge) Merge Into Another Branch…", description: `--base ${wanted.base ?? ""}` };
  const pushOnly = { label: `${box(wanted.pushOnly)} Push Only`, description: "--push-only" };
  const another = { label: `${box(wanted.new)} Open Another Pull Request`, description: "--new" };
  switch (await vscode.window.showQuickPick([base, pushOnly, another], { placeHolder: "How should it be published?" })) {
    case base: {
      const placeHolder = "A branch of the remote, or nothing for the usual one";
      const name = await vscode.window.showInputBox({ title: "Base Branch", placeHolder, value: wanted.base });
      return { ...wanted, base: name?.trim() ?? wanted.base };
    }
    case pushOnly:
      return { ...wanted, pushOnly: !wanted.pushOnly };
    case another:
      return { ...wanted, new: !wanted.new };
    default:
      return undefined;
  }
}

export function asking<T>(work: () => Promise<T>, title = "Asking the remote…"): Promise<T> {
  return waiting(title, work());
}

/** The address comes from the forge, and other schemes can run commands. */
export async function browse(address: string): Promise<void> {
  if (/^https?:\/\//.test(address)) await vscode.env.openExternal(vscode.Uri.parse(address));
}
