// Starts jest's own command line, with the project's configuration and our reporter.
"use strict";

const { builtinModules } = require("node:module");
const path = require("node:path");
const { emit, request, resolveFromRunner, toolchain } = require("./session.cjs");
const { recordStartup } = require("./startup.cjs");

async function listFiles() {
  const cli = resolveFromRunner("jest-cli");
  // Jest 29 keeps this function out of its package's exports.
  const buildArgv = require(cli).buildArgv ?? require(path.join(cli, "../run.js")).buildArgv;
  const { SearchSource } = require(resolveFromRunner("@jest/core"));
  const { readConfigs } = require(resolveFromRunner("@jest/core", "jest-config"));
  const Runtime = require(resolveFromRunner("@jest/core", "jest-runtime")).default;
  const argv = await buildArgv(request.args);
  /** @type {{ configs: { rootDir: string, cacheDirectory: string }[], globalConfig: object }} */
  const { configs, globalConfig } = await readConfigs(argv, argv.projects ?? [process.cwd()]);
  /** @type {string[]} */
  const configuration = [];
  require("./scripts.cjs").watchScripts((file) => configuration.push(file))();
  /** @type {string[]} */
  const files = [];
  for (const config of configs) {
    const context = await Runtime.createContext(config, { maxWorkers: 1, watchman: false });
    /** @type {{ tests: { path: string }[] }} */
    const { tests } = await new SearchSource(context).getTestPaths(globalConfig, config);
    files.push(...tests.map((test) => test.path));
  }
  const roots = configs.map(({ rootDir }) => rootDir);
  emit({ layout: { files, roots, configuration, builtinModules, toolchain: toolchain() } });
  process.exit(0);
}

async function run() {
  Object.defineProperty(globalThis, "__lanehandStartup", { value: recordStartup() });
  const ours = [
    "--coverage=false",
    "--bail=0",
    "--watch=false",
    "--watchAll=false",
    "--forceExit",
    `--reporters=${path.join(__dirname, "jest-reporter.cjs")}`,
  ];
  await require(resolveFromRunner("jest-cli")).run([
    ...request.args,
    ...ours,
    "--runTestsByPath",
    ...Object.keys(request.targets),
  ]);
}

process.env.NODE_ENV ??= "test";
(request.action === "files" ? listFiles() : run()).catch((/** @type {unknown} */ error) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
