// Starts vitest through its API, with the project's own configuration.
"use strict";

const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { emit, request, resolveFromRunner, toolchain } = require("./session.cjs");
const { awaitRun } = require("./spare.cjs");
const { recordStartup } = require("./startup.cjs");
const { admitRecorder, Reporter } = require("./vitest-reporter.cjs");
const { transformer } = require("./vitest-transform.cjs");

async function main() {
  const { version } = require(path.join(request.runner, "package.json"));
  if (Number.parseInt(version, 10) < 3)
    throw new Error(
      `Lanehand needs vitest 3 or later, and this is ${version}. Upgrade it, or run the suite with [testing] command.`,
    );
  const load = () => import(pathToFileURL(resolveFromRunner("vitest/node")).href);
  await awaitRun(load);
  const api = await load();
  const { options: given } = api.parseCLI(["vitest", ...request.args]);
  const options = { ...given, run: true, watch: false, cache: false, api: false, ui: false, typecheck: { enabled: false } };
  await (request.action === "files" ? listFiles(api, options) : run(api, options));
  // A server that the configuration started must not keep us.
  process.exit();
}

/** @type {(api: any, options: object) => Promise<void>} */
async function listFiles(api, options) {
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const vitest = await api.createVitest("test", { ...options, reporters: [{}] }, { cacheDir: request.cache });
  /** @type {any[]} */
  const specifications = await vitest.globTestSpecifications();
  /** @type {any[]} */
  const projects = [vitest, ...vitest.projects];
  emit({
    layout: {
      files: specifications.filter(({ pool }) => pool !== "typescript").map(({ moduleId }) => moduleId),
      roots: projects.map(({ config }) => config.root),
      configuration: projects.flatMap(({ vite }) => vite.config.configFileDependencies),
      extensions: projects.map(({ vite }) => vite.config.resolve.extensions),
      toolchain: toolchain(),
    },
  });
  await vitest.close();
}

/** @type {(api: any, options: object) => Promise<void>} */
async function run(api, options) {
  const startup = recordStartup();
  const reporter = new Reporter(startup);
  const onFileTransform = transformer(startup);
  Object.defineProperty(globalThis, "__lanehandTransform", { value: onFileTransform });
  const coverage = { enabled: true, provider: "custom", customProviderModule: path.join(__dirname, "vitest-provider.mjs") };
  const discovery = request.action === "discover" ? { testNamePattern: /(?!)/ } : {};
  const ours = { ...discovery, coverage, reporters: [reporter] };
  const vite = { cacheDir: request.cache, plugins: [{ name: "lanehand", configResolved: admitRecorder }] };
  await api.startVitest("test", Object.keys(request.targets), { ...options, ...ours }, vite);
}

main().catch((/** @type {unknown} */ error) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
