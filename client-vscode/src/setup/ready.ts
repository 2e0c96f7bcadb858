import * as vscode from "vscode";
import type { AgentSetup, Choice } from "@protocol";
import type { Repository } from "../core/repository";
import { showError, working } from "../core/messages";
import { icon } from "../core/tree";
import { closed, runInTerminal } from "../terminal/run";
import { choose, type Option } from "./steps";

/** Starts the agent, and offers ways to sign in until it is ready or the user gives up. */
export async function makeReady(folder: Repository, agent: AgentSetup): Promise<boolean> {
  for (;;) {
    const { ready, signedOut, problem, methods } = await working(`Starting ${agent.name}…`, (cancel) =>
      folder.request("lanehand/setup/check", { agent: agent.id }, cancel),
    );
    if (ready) return true;
    if (!signedOut) throw new Error(problem);
    const options = [
      ...methods.map((method) => signIn(folder, agent, method)),
      ...(agent.actions.includes("key") ? keys(folder, agent) : []),
    ];
    const again = {
      label: "I have signed in elsewhere: check again",
      iconPath: icon("refresh"),
      run: () => Promise.resolve(true),
    };
    // A way that fails, as the keychain does on a server, leads back to the others.
    const tried = await choose(`Sign In to ${agent.name}`, "How do you want to sign in?", [...options, again]).catch(
      (error: unknown) => {
        void showError(error);
        return true;
      },
    );
    if (!tried) return false;
  }
}

function signIn(folder: Repository, agent: AgentSetup, method: Choice): Option<unknown> {
  return {
    label: method.name,
    detail: method.description,
    iconPath: icon("sign-in"),
    async run() {
      const { argv, env = [] } = await working(`Signing in to ${agent.name}…`, (cancel) =>
        folder.request("lanehand/setup/signIn", { agent: agent.id, method: method.id }, cancel),
      );
      const variables = env.map((entry) => [entry.slice(0, entry.indexOf("=")), entry.slice(entry.indexOf("=") + 1)] as const);
      if (argv) await closed(runInTerminal(argv, { name: `Sign in to ${agent.name}`, env: Object.fromEntries(variables) }));
      return true;
    },
  };
}

function keys(folder: Repository, agent: AgentSetup): Option<unknown>[] {
  const option = (field: "key" | "variable", label: string, prompt: string): Option<unknown> => ({
    label: `${label}…`,
    detail: prompt,
    iconPath: icon("key"),
    async run() {
      const value = await vscode.window.showInputBox({ title: label, prompt, password: field === "key", ignoreFocusOut: true });
      return value ? folder.request("lanehand/setup/key", { agent: agent.id, [field]: value.trim() }) : undefined;
    },
  });
  return [
    option("key", "Enter an API key", "It is kept in the system keychain, and nowhere else"),
    option("variable", "Name the variable that holds an API key", "Only the name is stored"),
  ];
}
