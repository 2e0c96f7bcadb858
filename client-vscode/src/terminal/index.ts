import * as vscode from "vscode";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { binaryPath } from "../core/server";
import { icon } from "../core/tree";
import { sessionCommand } from "../sessions/commands";
import { pickChoice } from "../sessions/pickers";
import { runInTerminal } from "./run";

/** Terminal sessions: `lanehand session open` runs the agent's own interface, with Lanehand's tools. */
export function registerTerminalSessions(context: Context): void {
  const terminals = new Map<string, vscode.Terminal>();

  function open(folder: Repository, name: string, args: string[]): vscode.Terminal {
    const options = { name, cwd: vscode.Uri.parse(folder.folder), iconPath: icon("comment-discussion") };
    return runInTerminal([binaryPath(context.extension), "session", "open", "--pause-on-error", ...args], options);
  }

  context.folderCommand("session.newInTerminal", async (folder) => {
    const agents = (await folder.request("lanehand/setup/list", {})).filter(({ actions }) => actions.includes("openTerminal"));
    if (agents.length === 0)
      throw new Error("No installed agent has a terminal interface that Lanehand knows. Run Lanehand: Set Up an Agent.");
    const id = await pickChoice(agents, undefined, "Which agent's own interface?");
    const agent = agents.find((candidate) => candidate.id === id);
    if (!agent) return;
    const repository = context.repositoryOf(folder);
    const earlier = new Set(repository.state?.sessions.map((session) => session.id));
    const terminal = open(folder, agent.name, ["--agent", agent.id]);
    // The command creates the session. Noting which it is lets its row find this terminal again.
    const listener = repository.onDidChange(() => {
      const session = repository.state?.sessions.find(({ id, kind }) => kind === "terminal" && !earlier.has(id));
      if (session ?? terminal.exitStatus) listener.dispose();
      if (session) terminals.set(`${repository.folder} ${session.id}`, terminal);
    });
  });

  sessionCommand(context, "openTerminal", ({ repository, session }) => {
    const key = `${repository.folder} ${session.id}`;
    const known = terminals.get(key);
    if (known && !known.exitStatus) known.show();
    else if (session.actions.includes("openTerminal")) terminals.set(key, open(repository, session.title, [session.id]));
  });
}
