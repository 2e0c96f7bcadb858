// Starts jest's own command line, with the project's configuration and our reporter.
"use strict";

const { builtinModules } = require("node:module");
const path = require("node:path");
const { emit, request, resolveFromRunner, toolchain } = require("./session.cjs");
const { awaitRun } = require("./spare.cjs");
const { recordStartup } = require("./startup.cjs");

async function listFiles() {
  await awaitRun(() => undefined);
  const cli = resolveFromRunner("jest-cli");
  // Jest 29 keeps this function out of its package's exports.
  const buildArgv = require(cli).buildArgv ?? require(path.join(cli, "../run.js")).buildArgv;
  const { SearchSource } = require(resolveFromRunner("@jest/core"));
  const { readConfigs } = require(resolveFromRunner("@jest/core", "jest-config"));
  const Runtime = require(resolveFromRunner("@jest/core", "jest-runtime")).default;
  const argv = await buildArgv(request.args);
  /** @type {{ configs: { rootDir: string, cacheDirectory: string, moduleFileExtensions: string[] }[], globalConfig: object }} */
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
  const extensions = configs.map(({ moduleFileExtensions }) => moduleFileExtensions.map((name) => `.${name}`));
  emit({ layout: { files, roots, configuration, extensions, builtinModules, toolchain: toolchain() } });
  process.exit(0);
}

/** Jest loads each of these only when it is first used. They are given by the packages that lead to them. */
const parts = [
  "jest-cli yargs",
  "jest-cli jest-config jest-circus",
  "jest-cli jest-config jest-environment-node",
  "jest-cli jest-config babel-jest",
  "jest-cli @jest/core @jest/reporters",
  "jest-cli @jest/core @jest/transform @babel/core @babel/traverse",
  "jest-cli @jest/core jest-haste-map",
  "jest-cli @jest/core jest-resolve",
  "jest-cli @jest/core jest-runner",
  "jest-cli @jest/core jest-runtime",
  "jest-cli @jest/core jest-snapshot",
  "jest-cli @jest/core micromatch",
];

function preload() {
  for (const chain of parts.map((part) => part.split(" "))) {
    try {
      for (let length = 1; length <= chain.length; length++) require(resolveFromRunner(...chain.slice(0, length)));
    } catch {
      // Another version of jest has other parts.
    }
  }
}

async function run() {
  Object.defineProperty(globalThis, "__lanehandStartup", { value: recordStartup() });
  await awaitRun(preload);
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
