import * as vscode from "vscode";
import type { Context, SessionHandle } from "../core/context";
import { failedWith, notify, working } from "../core/messages";
import { messageOf } from "../core/repository";
import { firstLine } from "../core/words";
import { sessionCommand } from "./commands";

export function registerRewinding(context: Context): void {
  sessionCommand(context, "rewind", async (handle) => {
    const turn = await pickTurn(handle);
    if (turn) await rewind(context, handle, turn);
  });
  sessionCommand(context, "fork", (handle) => fork(context, handle));
}

/** Goes back to before a turn, and offers to undo that. */
export async function rewind(context: Context, { repository, session }: SessionHandle, turn: number): Promise<void> {
  const request = (keepFiles: boolean) => repository.request("lanehand/session/rewind", { session: session.id, turn, keepFiles });
  const done = await request(false).catch(async (error: unknown) => {
    if (!failedWith(error, "Conflict") || !messageOf(error).includes("--keep-files")) throw error;
    const detail = messageOf(error).replace(/ With --keep-files.*/, "");
    const agreed = await vscode.window.showWarningMessage("The files cannot go back.", { modal: true, detail }, onlyTalk);
    return agreed && request(true);
  });
  if (!done) return;
  void context.attempt(async () => {
    const undoing = await notify("info", `${session.id} is rewound.`, { title: "Undo" });
    if (undoing) await repository.request("lanehand/undo", { id: done.undo });
  });
}

const onlyTalk = "Rewind Only the Conversation";

/** Branches off before a turn, or at the end, and shows the new session. */
export async function fork(context: Context, { repository, session }: SessionHandle, turn?: number): Promise<void> {
  const done = await working(`Forking ${session.id}…`, () =>
    repository.request("lanehand/session/fork", { session: session.id, turn }),
  );
  await context.reveal(repository, done.session);
}

async function pickTurn({ repository, session }: SessionHandle): Promise<number | undefined> {
  const { entries } = await repository.request("lanehand/session/entries", { session: session.id });
  const items = entries
    .filter(({ kind, midway }) => kind === "prompt" && !midway)
    .map(({ turn, text }) => ({ turn, label: firstLine(text), description: `turn ${turn}` }));
  const placeHolder = "Go back to before which prompt? The agent's later changes go too, and yours stay.";
  return (await vscode.window.showQuickPick(items.reverse(), { placeHolder }))?.turn;
}
