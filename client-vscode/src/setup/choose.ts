import * as vscode from "vscode";
import type { AgentSetup } from "@protocol";
import type { Repository } from "../core/repository";
import { icon } from "../core/tree";
import { dotted } from "../core/words";
import { working } from "../core/messages";
import { choose, type Option } from "./steps";

/** Asks which agent to use, and gets its program if it was not found. */
export async function chooseAgent(folder: Repository): Promise<AgentSetup | undefined> {
  const agents = await folder.request("lanehand/setup/list", {});
  const found = agents.filter(({ command }) => command.length > 0);
  const missing = agents.filter(({ command }) => command.length === 0);
  return choose<AgentSetup>("Set Up an Agent", "Which coding agent do you use?", [
    { label: "found on this machine", kind: vscode.QuickPickItemKind.Separator },
    ...found.map((agent) => ({
      ...item(agent),
      iconPath: icon("pass"),
      detail: agent.command.join(" "),
      run: () => Promise.resolve(agent),
    })),
    { label: "not found", kind: vscode.QuickPickItemKind.Separator },
    ...missing.map((agent) => ({ ...item(agent), iconPath: icon("circle-large"), run: () => obtain(folder, agent) })),
    { label: "", kind: vscode.QuickPickItemKind.Separator },
    { label: "Another ACP agent…", iconPath: icon("add"), run: () => addOwn(folder) },
  ]);
}

function item(agent: AgentSetup): vscode.QuickPickItem {
  return {
    label: agent.name,
    description: dotted(agent.default && "default", agent.support === "documented" && "follows its documentation; not tested"),
  };
}

function obtain(folder: Repository, agent: AgentSetup): Promise<AgentSetup | undefined> {
  const install: Option<AgentSetup> = {
    label: `Install ${agent.package}`,
    detail: "With npm, into Lanehand's own data folder",
    iconPath: icon("cloud-download"),
    run: () =>
      working(`Installing ${agent.package}…`, (cancel) => folder.request("lanehand/setup/install", { agent: agent.id }, cancel)),
  };
  return choose(`${agent.name} Was Not Found`, agent.problem?.split("\n")[0], [
    ...(agent.actions.includes("install") ? [install] : []),
    {
      label: "Give the path of its program…",
      iconPath: icon("folder-opened"),
      async run() {
        const path = await vscode.window.showInputBox({
          title: `Path of ${agent.name}`,
          prompt: "The full path of the program",
          ignoreFocusOut: true,
        });
        return path ? folder.request("lanehand/setup/pick", { agent: agent.id, path }) : undefined;
      },
    },
  ]);
}

async function addOwn(folder: Repository): Promise<AgentSetup | undefined> {
  const ask = (title: string, placeHolder: string) => vscode.window.showInputBox({ title, placeHolder, ignoreFocusOut: true });
  const agent = await ask("Name of the Agent", "mine");
  const program = agent && (await ask("Its Program", "my-agent, or a full path"));
  const args = program ? await ask("Its Arguments, Separated by Spaces", "--acp") : undefined;
  if (!agent || !program || args === undefined) return undefined;
  return folder.request("lanehand/setup/pick", { agent, command: [program, ...args.split(" ").filter(Boolean)] });
}
