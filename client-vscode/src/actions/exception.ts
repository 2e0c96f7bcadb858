import * as vscode from "vscode";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Context } from "../core/context";
import { Signal } from "../core/signal";
import { runAction } from "./run";

type Stop = DebugProtocol.StoppedEvent["body"];

/** Delve has words of its own for an exception. */
const reasons = ["exception", "panic", "fatal error"];
const resuming = ["continue", "next", "stepIn", "stepOut", "restart", "restartFrame"];

/** Watches every debug session, whatever its adapter, and offers a fix while one is stopped at an exception. */
export function registerExceptionFix(context: Context): void {
  const stops = new Map<vscode.DebugSession, Stop>();
  const changed = new Signal();
  const forget = (session: vscode.DebugSession) => stops.delete(session) && changed.fire();
  context.when("exception", () => stops.size > 0, changed.event);
  context.own(vscode.debug.onDidTerminateDebugSession(forget));
  context.own(
    vscode.debug.registerDebugAdapterTrackerFactory("*", {
      createDebugAdapterTracker: (session) => ({
        onWillReceiveMessage: ({ command }: DebugProtocol.Request) => resuming.includes(command) && forget(session),
        onDidSendMessage: ({ event, body }: DebugProtocol.StoppedEvent) => {
          if (event === "continued") forget(session);
          if (event !== "stopped" || !reasons.includes(body.reason)) return;
          stops.set(session, body);
          changed.fire();
        },
      }),
    }),
  );

  context.command("action.fixException", async () => {
    const [session, stop] = [...stops].find(([stopped]) => stopped === vscode.debug.activeDebugSession) ?? [...stops][0] ?? [];
    if (!session || !stop) throw new Error("No debug session is stopped at an exception.");
    const { threadId } = stop;
    const { stackFrames } = await ask<DebugProtocol.StackTraceResponse>(session, "stackTrace", { threadId, levels: 40 });
    const inWorkspace = stackFrames.filter((frame) => context.folderOf(fileOf(frame)));
    const own = inWorkspace.find(({ presentationHint }) => presentationHint !== "subtle") ?? inWorkspace[0];
    if (!own) throw new Error("No frame of this exception is in a workspace folder.");
    const stack = stackFrames.map((frame) => `  ${frame.name} (${fileOf(frame).fsPath}:${frame.line})`);
    const text = [await describe(session, stop), "Stack:", ...stack, `Locals of ${own.name}:`, ...(await locals(session, own))];
    await runAction(context, { name: "fixException", uri: String(fileOf(own)), startLine: own.line, text: text.join("\n") });
  });
}

/** In a remote window, the editor has turned the adapter's paths into its own URIs. */
function fileOf({ source }: DebugProtocol.StackFrame): vscode.Uri {
  const place = source?.path ?? source?.name ?? "";
  return vscode.Uri.file(/^(file|vscode-remote):/.test(place) ? vscode.Uri.parse(place).fsPath : place);
}

async function ask<R extends DebugProtocol.Response>(session: vscode.DebugSession, command: string, args: object) {
  return (await session.customRequest(command, args)) as R["body"];
}

async function describe(session: vscode.DebugSession, { threadId, text, description, reason }: Stop): Promise<string> {
  // An adapter need not know this request.
  const info = await ask<DebugProtocol.ExceptionInfoResponse>(session, "exceptionInfo", { threadId }).catch(() => undefined);
  return info ? [info.exceptionId, info.description].filter(Boolean).join(": ") : (text ?? description ?? reason);
}

async function locals(session: vscode.DebugSession, frame: DebugProtocol.StackFrame): Promise<string[]> {
  const { scopes } = await ask<DebugProtocol.ScopesResponse>(session, "scopes", { frameId: frame.id });
  const lines = [];
  for (const { variablesReference } of scopes.filter(({ expensive, name }) => !expensive && !/global|register/i.test(name))) {
    const { variables } = await ask<DebugProtocol.VariablesResponse>(session, "variables", { variablesReference });
    lines.push(...variables.map(({ name, value }) => `  ${name} = ${value.slice(0, 300)}`));
  }
  return lines.slice(0, 100);
}
