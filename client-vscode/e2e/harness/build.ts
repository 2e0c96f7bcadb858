import { cp } from "node:fs/promises";
import path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { run } from "./processes";

const client = path.resolve(import.meta.dirname, "../..");

export async function buildPrograms(bin: string): Promise<void> {
  const programs = ["./server/cmd/lanehand", "./agents/agenttest/cmd/scripted-agent", "./agents/agenttest/cmd/scripted-model"];
  await run("go", ["build", "-ldflags=-s -w", "-o", bin + path.sep, ...programs], { cwd: path.dirname(client) });
}

/** Packages our extension as it ships, and a small one that starts gopls. Returns their .vsix files. */
export async function buildExtensions(bin: string, scratch: string): Promise<string[]> {
  await cp(path.join(bin, "lanehand"), path.join(client, "bin/lanehand"));
  await run(process.execPath, ["build.mjs"], { cwd: client });

  const gopls = path.join(scratch, "gopls-extension");
  await cp(path.join(import.meta.dirname, "gopls/package.json"), path.join(gopls, "package.json"));
  await build({
    entryPoints: [path.join(import.meta.dirname, "gopls/extension.ts")],
    outdir: gopls,
    bundle: true,
    minify: true,
    platform: "node",
    external: ["vscode"],
  });

  const files = [];
  for (const cwd of [client, gopls]) {
    const packagePath = path.join(scratch, `${path.basename(cwd)}.vsix`);
    await createVSIX({ cwd, packagePath, dependencies: false, skipLicense: true, allowMissingRepository: true });
    files.push(packagePath);
  }
  return files;
}
