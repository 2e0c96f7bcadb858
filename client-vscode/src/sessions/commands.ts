import * as vscode from "vscode";
import type { NewSession, SessionChanges } from "@protocol";
import type { Context, SessionHandle } from "../core/context";
import { working } from "../core/messages";
import type { Repository } from "../core/repository";
import { rowArgument } from "../core/tree";
import { pickAgent, pickChoice, pickSession } from "./pickers";

export function registerSessionCommands(context: Context): void {
  const command = (name: string, run: (handle: SessionHandle) => unknown) => sessionCommand(context, name, run);

  context.folderCommand("session.new", (folder) => startSession(context, folder, {}));
  context.folderCommand("session.newWithAgent", async (folder) => {
    const agent = await pickAgent(folder, "Which agent?");
    return agent && startSession(context, folder, { agent });
  });
  context.folderCommand("session.newInWorktree", (folder) =>
    working("Making a worktree…", () => startSession(context, folder, { worktree: true })),
  );
  context.command("session.earlier", async () => {
    const handle = await pickSession(context.sessions, "Which session do you want to go back to?");
    if (handle)
      await vscode.commands.executeCommand(
        `lanehand.session.${handle.session.actions.includes("reopen") ? "reopen" : "show"}`,
        handle,
      );
  });

  command("show", (handle) => show(context, handle));
  command("retry", ({ repository, session }) => repository.request("lanehand/session/resume", { session: session.id }));
  for (const name of ["cancel", "resume", "compact"] as const) {
    command(name, ({ repository, session }) => repository.request(`lanehand/session/${name}`, { session: session.id }));
  }
  for (const name of ["clear", "reopen"] as const) {
    command(name, async ({ repository, session }) => {
      await show(context, { repository, session: await repository.request(`lanehand/session/${name}`, { session: session.id }) });
    });
  }
  command("close", async ({ repository, session }) => {
    await repository.request("lanehand/session/close", { session: session.id });
    const { selected } = context;
    if (selected?.repository !== repository || selected.session.id !== session.id) return;
    const next = repository.state?.sessions.findLast(({ id, state }) => state !== "closed" && id !== session.id);
    context.select(repository, next?.id ?? "");
  });

  const change = (name: string, field: keyof SessionChanges, ask: (handle: SessionHandle) => Thenable<string | undefined>) => {
    command(name, async (handle) => {
      const value = await ask(handle);
      if (value) await handle.repository.request("lanehand/session/update", { session: handle.session.id, [field]: value });
    });
  };
  change("rename", "title", ({ session }) => vscode.window.showInputBox({ title: "Rename Session", value: session.title }));
  change("pickMode", "mode", ({ session }) => pickChoice(session.modes, session.mode, "What may the agent do without asking?"));
  change("pickModel", "model", ({ session }) => pickChoice(session.models, session.model, "Which model?"));
  change("switchAgent", "agent", ({ repository, session }) =>
    pickAgent(repository, "Which agent takes over? It is told the conversation so far.", session.agent),
  );
}

/** Registers `lanehand.session.NAME`, which acts on the session that it is given, else on the selected one. */
export function sessionCommand(context: Context, name: string, run: (handle: SessionHandle) => unknown): void {
  context.command(`session.${name}`, (...args: Partial<SessionHandle>[]) => {
    const given = rowArgument(args);
    const session = given?.repository?.session(given.session?.id) ?? given?.session;
    const handle = given?.repository && session ? { repository: given.repository, session } : context.selected;
    if (!handle) throw new Error("No session is selected. Pick one in the Sessions view, or start a new one.");
    return run(handle);
  });
}

/** Creates a conversation, with whatever was typed before there was one, and shows it. */
export async function startSession(context: Context, folder: Repository, options: NewSession): Promise<SessionHandle> {
  const session = await folder.request("lanehand/session/new", { ...options, takeDraft: true });
  const handle = { repository: context.repositoryOf(folder), session };
  await show(context, handle);
  return handle;
}

async function show(context: Context, handle: SessionHandle): Promise<void> {
  await context.reveal(handle.repository, handle.session.id);
  if (handle.session.kind === "terminal") await vscode.commands.executeCommand("lanehand.session.openTerminal", handle);
}
