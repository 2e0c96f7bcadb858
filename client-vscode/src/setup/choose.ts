import * as vscode from "vscode";
import type { AgentPick, AgentSetup } from "@protocol";
import { messageOf, type Repository } from "../core/repository";
import { icon } from "../core/tree";
import { dotted } from "../core/words";
import { showError, unlinked, working } from "../core/messages";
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
      run: () => tryOut(folder, `Path of ${agent.name}`, "The full path of the program", (path) => ({ agent: agent.id, path })),
    },
  ]);
}

async function addOwn(folder: Repository): Promise<AgentSetup | undefined> {
  const agent = await vscode.window.showInputBox({
    title: "Name of the Agent",
    placeHolder: "mine",
    ignoreFocusOut: true,
    validateInput: (name) => problemWith(folder, { agent: name }),
  });
  const prompt = "The command that starts it in ACP mode. Put quotes around an argument with spaces.";
  return agent ? tryOut(folder, "Its Command", prompt, (line) => ({ agent, line })) : undefined;
}

/** Asks until the agent starts with what is typed, which is stored only then. */
async function tryOut(
  folder: Repository,
  title: string,
  prompt: string,
  pick: (typed: string) => AgentPick,
): Promise<AgentSetup | undefined> {
  for (let value: string | undefined; ;) {
    value = await vscode.window.showInputBox({
      title,
      prompt,
      value,
      ignoreFocusOut: true,
      validateInput: (typed) => problemWith(folder, pick(typed)),
    });
    if (!value) return undefined;
    const trial = { ...pick(value), trial: true };
    try {
      return await working("Starting it…", (cancel) => folder.request("lanehand/setup/pick", trial, cancel));
    } catch (error) {
      void showError(error);
    }
  }
}

function problemWith(folder: Repository, pick: AgentPick): Promise<string | undefined> {
  return folder.request("lanehand/setup/vet", pick).then(
    () => undefined,
    (error: unknown) => unlinked(messageOf(error)),
  );
}
