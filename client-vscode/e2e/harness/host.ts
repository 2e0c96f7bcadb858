import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { type BrowserContext, chromium } from "playwright-core";
import { buildExtensions, buildPrograms } from "./build";
import { run, serve } from "./processes";

/** What all tests share: the programs, code-server with the packaged extension, and the browser. */
export interface Host {
  url: string;
  browser: BrowserContext;
  /** The scratch HOME of the editor and all that it starts. */
  home: string;
  /** Holds lanehand, scripted-agent and scripted-model. It is not on the editor's PATH. */
  bin: string;
  env: NodeJS.ProcessEnv;
  stop: () => Promise<void>;
}

export async function startHost(): Promise<Host> {
  const { LANEHAND_TOOLS: tools, GOPROXY: proxy } = process.env;
  if (!tools || proxy !== "off")
    throw new Error("The browser tests start real agents, so they need the offline wrapper. Run `.ci/offline npm run e2e`.");

  const home = await mkdtemp(path.join(tmpdir(), "lanehand-e2e-"));
  const bin = path.join(home, "programs");
  const data = path.join(home, "code-server");
  // VSCODE_CLI keeps the editor from replacing this environment with a login shell's.
  const env = { ...process.env, HOME: home, SHELL: "/bin/sh", VSCODE_CLI: "1", LANEHAND_IDLE_EXIT: "5s" };
  await mkdir(path.join(data, "User"), { recursive: true });
  await writeFile(path.join(data, "User/settings.json"), JSON.stringify(settings));

  await buildPrograms(bin);
  const node = path.join(tools, "code-server/bin/node");
  const codeServer = [
    path.join(tools, "code-server/share/code-server/out/node/entry.js"),
    "--user-data-dir",
    data,
    "--extensions-dir",
    path.join(data, "extensions"),
  ];
  await run(node, [...codeServer, ...(await buildExtensions(bin, home)).flatMap((vsix) => ["--install-extension", vsix])], {
    env,
  });

  const quiet = [
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-workspace-trust",
    "--disable-getting-started-override",
  ];
  const server = await serve(
    node,
    [...codeServer, "--bind-addr", "127.0.0.1:0", "--auth", "none", ...quiet],
    { env },
    /http:\/\/127\.0\.0\.1:\d+/,
  );
  // A profile on disk keeps the workbench's compiled code from one test to the next.
  const browser = await chromium.launchPersistentContext(path.join(home, "chromium"), {
    executablePath: (await run("sh", ["-c", "command -v chromium"])).trim(),
    viewport: { width: 1500, height: 900 },
    reducedMotion: "reduce",
    colorScheme: "dark",
  });
  browser.setDefaultTimeout(120_000);
  await browser.addInitScript(clickThroughTooltips);

  const stop = async () => {
    await browser.close();
    await server.stop();
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  };
  return { url: server.announced, browser, home, bin, env, stop };
}

// A tooltip opens wherever the pointer has rested, and stays over the next row, since a test's pointer jumps and does not glide.
const clickThroughTooltips = `{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(".context-view:has(.workbench-hover), .context-view:has(.workbench-hover) * { pointer-events: none !important }");
  document.adoptedStyleSheets.push(sheet);
}`;

const settings = {
  "workbench.startupEditor": "none",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "extensions.ignoreRecommendations": true,
  "extensions.autoCheckUpdates": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "files.autoSave": "off",
  "window.autoDetectColorScheme": true,
  "window.dialogStyle": "custom",
  "editor.minimap.enabled": false,
  // A blinking cursor keeps a browser without a graphics card busy.
  "editor.cursorBlinking": "solid",
  // Text in the page, where a test can read it.
  "terminal.integrated.gpuAcceleration": "off",
};
