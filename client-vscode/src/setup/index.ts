import * as vscode from "vscode";
import type { Context, SessionHandle } from "../core/context";
import { notify } from "../core/messages";
import { startSession } from "../sessions/commands";
import { chooseAgent } from "./choose";
import { showDoctor } from "./doctor";
import { makeReady } from "./ready";

export function registerSetup(context: Context): void {
  context.folderCommand("setup", async (folder, given?: Partial<SessionHandle>) => {
    const { selected } = context;
    const waiting = given?.session ?? (selected?.repository === folder ? selected.session : undefined);
    const agent = await chooseAgent(folder);
    if (!agent || !(await makeReady(folder, agent))) return;
    // Only an agent that works becomes the default.
    await folder.request("lanehand/setup/pick", { agent: agent.id });
    await vscode.commands.executeCommand("setContext", "lanehand.agentReady", true);
    await context.connect();
    if (waiting?.remedy !== "setup") {
      await startSession(context, folder, { agent: agent.id });
      return;
    }
    if (waiting.actions.includes("switchAgent"))
      await folder.request("lanehand/session/update", { session: waiting.id, agent: agent.id });
    await context.reveal(folder, waiting.id);
  });

  context.folderCommand("register", async (folder) => {
    const agents = (await folder.request("lanehand/setup/list", {})).filter(({ actions }) => actions.includes("register"));
    if (agents.length === 0) {
      void notify("info", "No installed agent is left to give Lanehand's tools to.");
      return;
    }
    const items = agents.map(({ id, name }) => ({ id, label: name }));
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: "Which agent? Lanehand adds one MCP server to its configuration, and keeps the rest.",
    });
    if (!picked) return;
    await folder.request("lanehand/setup/register", { agent: picked.id });
    void notify("info", `${picked.label} now has Lanehand's tools wherever you start it.`);
  });

  context.folderCommand("doctor", showDoctor);
  context.command("walkthrough", () =>
    vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.extension.id}#start`),
  );
}
