import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export interface Place {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** Runs a program to its end, and returns what it printed. */
export async function run(program: string, args: string[], place: Place = {}): Promise<string> {
  return (await promisify(execFile)(program, args, { ...place, encoding: "utf8" })).stdout;
}

export interface Server {
  /** What the pattern matched in the server's output. */
  announced: string;
  stop: () => Promise<void>;
}

/** Starts a server in a process group of its own, and waits until it prints a line that matches. */
export async function serve(program: string, args: string[], place: Place, ready: RegExp): Promise<Server> {
  const child = spawn(program, args, { ...place, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let errors = "";
  child.stderr.on("data", (chunk: Buffer) => (errors += chunk.toString()));
  const announced = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const match = ready.exec(line);
      if (match) resolve(match[0]);
    });
    child.on("error", reject).on("exit", () => reject(new Error(`${program} ended before it was ready:\n${errors}`)));
  });
  return { announced, stop: () => stop(child) };
}

async function stop(child: ChildProcess): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid, "SIGKILL");
  await once(child, "exit");
}
