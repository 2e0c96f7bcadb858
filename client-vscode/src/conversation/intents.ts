import * as vscode from "vscode";
import type { NewSession } from "@protocol";
import type { Context, SessionHandle } from "../core/context";
import { remedies } from "../core/remedies";
import type { Repository } from "../core/repository";
import { showText } from "../core/texts";
import { fork, rewind } from "../sessions/rewind";
import { sendAnswer } from "../tasks/answer";
import { openDocument } from "../tasks/documents";
import { type Handlers, runCommand } from "../webview/page";
import { AttachmentFinder, withUnsavedText } from "./attachments";
import type { EditorIntents, Place } from "./bridge";
import { existingFiles, openLink } from "./links";

/** What the extension does for a conversation's page. */
export function editorIntents(context: Context, openDetail: (place: Place) => void): Handlers<EditorIntents> {
  const finder = new AttachmentFinder();

  const create = async (wanted: NewSession): Promise<SessionHandle> => {
    const folder = await context.pickFolder();
    if (!folder) throw new Error("No folder was picked, so no session was started.");
    return { repository: context.repositoryOf(folder), session: await folder.request("lanehand/session/new", wanted) };
  };

  return {
    async start(wanted) {
      const { repository, session } = await create({ ...wanted, takeDraft: true });
      context.select(repository, session.id);
    },
    async send({ to, words, queue }, shown) {
      const { repository, session } = "session" in to ? handleOf(shown, to.session) : await create(to);
      const attachments = words.attachments.map(withUnsavedText);
      await repository.request("lanehand/session/prompt", { session: session.id, text: words.text, attachments, queue });
      if (!("session" in to)) context.select(repository, session.id);
      return { session: session.id };
    },
    rewind: ({ session, turn }, shown) => rewind(context, handleOf(shown, session), turn),
    fork: ({ session, turn }, shown) => fork(context, handleOf(shown, session), turn),
    act: ({ session, action }, shown) => runCommand(`lanehand.session.${action}`, handleOf(shown, session)),
    answer: (answer, shown) => sendAnswer(shown, answer),
    editPlan: ({ task }, shown) => openDocument(shown, { kind: "plan", id: task }),
    remedy: ({ session, remedy }, repository) =>
      runCommand(remedies[remedy].command, session ? handleOf(repository, session) : { repository }),
    show: ({ session }, shown) => context.select(shown, session),
    showDetail: ({ session, index }, { folder }) => openDetail({ folder, session, detail: index }),
    showSettings: () => runCommand("lanehand.settings.open"),
    findAttachments: ({ query }) => finder.find(query),
    findFiles: ({ dir, paths }) => existingFiles(dir, paths),
    open: ({ dir, link }, shown) => openLink(shown, dir, link),
    async openEntry(entry, shown) {
      const { text = "" } = await shown.request("lanehand/session/entry", entry);
      await showText(`${entry.session}-${entry.index}.md`, text);
    },
    openText: ({ title, text }) => showText(title, text),
    copy: ({ text }) => vscode.env.clipboard.writeText(text),
  };
}

function handleOf(repository: Repository, id: string): SessionHandle {
  const session = repository.session(id);
  if (!session) throw new Error(`The session ${id} is not in ${repository.name}. Pick another in the Sessions view.`);
  return { repository, session };
}
