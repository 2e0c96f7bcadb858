import { stat } from "node:fs/promises";
import * as vscode from "vscode";
import type { Link } from "@protocol";
import type { Repository } from "../core/repository";
import { runCommand } from "../webview/page";
import { localPath } from "./localPath";
import { webAddress } from "./references";

/** Opens a file, a web page or a task. An agent wrote the link, so nothing else is opened. */
export async function openLink(repository: Repository, dir: string, { path, line, url, task }: Link): Promise<void> {
  if (task) return runCommand("lanehand.task.show", { repository, task });
  if (path) return openFile(dir, path, line);
  const address = webAddress(url ?? "");
  if (!address)
    throw new Error(`Only files and http or https addresses are opened from a conversation, not ${url ?? "an empty link"}.`);
  // A string is opened as it is; a Uri would lose the difference between `&` and `%26`.
  await runCommand("vscode.open", address);
}

/** Those of the paths that name a file. */
export async function existingFiles(dir: string, paths: string[]): Promise<string[]> {
  const found = await Promise.all(paths.map((path) => lookUp(dir, path)));
  return paths.filter((_, i) => found[i]?.stats.isFile());
}

async function openFile(dir: string, path: string, line: number | undefined): Promise<void> {
  const found = await lookUp(dir, path);
  if (!found) throw new Error(`${path} is not on this machine. It may have been moved or deleted.`);
  const uri = vscode.Uri.file(found.file);
  if (found.stats.isDirectory()) return runCommand("revealInExplorer", uri);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await runCommand("vscode.open", uri, { selection });
}

async function lookUp(dir: string, path: string) {
  const file = localPath(dir, path);
  const stats = file && (await stat(file).catch(() => undefined));
  return file && stats ? { file, stats } : undefined;
}
