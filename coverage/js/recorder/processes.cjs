// Follows child processes. Node reports for itself; anything else may have used any file of the project.
"use strict";

const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const threads = require("node:worker_threads");
const { withoutStandIns } = require("./clones.cjs");
const { intercept } = require("./files.cjs");
const { isOwn, newKey, requestFile } = require("./session.cjs");

/** @typedef {import("./files.cjs").Observer} Observer */

const project = process.env.LANEHAND_JS_PROJECT ?? process.cwd();
const unwatched = process.env;
const preload = `--require ${JSON.stringify(path.join(__dirname, "child.cjs"))}`;

/** @param {() => Observer | undefined} current */
function watchProcesses(current) {
  /** @type {(argv: unknown[], variables: NodeJS.ProcessEnv) => NodeJS.ProcessEnv} The variables that a child needs to report. */
  const follow = (argv, variables) => {
    const observer = current();
    if (!observer) return {};
    if (!startsNode(argv.map(String))) {
      observer.note("trees", project);
      return {};
    }
    const key = newKey();
    observer.note("leans", key);
    const options = variables.NODE_OPTIONS;
    return {
      NODE_OPTIONS: `${preload} ${options ?? ""}`,
      LANEHAND_JS_RUN: requestFile,
      LANEHAND_JS_PROJECT: project,
      LANEHAND_JS_CHILD: JSON.stringify({ key, options }),
    };
  };

  intercept(childProcess.ChildProcess.prototype, "spawn", ([options]) => {
    /** @type {string[]} */
    const pairs = options.envPairs ?? [];
    const variables = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s)));
    const added = follow([options.file, ...(options.args ?? []).slice(1)], variables);
    options.envPairs = Object.entries({ ...variables, ...added }).map((entry) => entry.join("="));
  });
  for (const name of ["spawnSync", "execFileSync", "execSync"]) {
    intercept(childProcess, name, (args) => {
      const index = Array.isArray(args[1]) || (args[1] == null && args.length > 2) ? 2 : 1;
      const options = args[index] ?? {};
      const argv = [args[0], ...((index === 2 && args[1]) || [])];
      const variables = options.env ?? unwatched;
      const added = follow(name === "execSync" || options.shell ? ["sh", "-c", argv.join(" ")] : argv, variables);
      args[index] = { ...options, env: { ...variables, ...added } };
    });
  }

  const Worker = new Proxy(threads.Worker, {
    construct(target, args, newTarget) {
      const script = String(args[0]).replace(/^file:\/\//, "");
      if (args[1]?.eval || isOwn(path.resolve(script))) current()?.note("trees", project);
      if (args[1]?.workerData) args[1] = { ...args[1], workerData: withoutStandIns(args[1].workerData) };
      return Reflect.construct(target, args, newTarget);
    },
  });
  Object.assign(threads, { Worker });
  syncBuiltinESMExports();
}

/**
 * Whether a command starts Node and nothing else. The permission model would refuse our preload.
 * @type {(argv: string[]) => boolean}
 */
function startsNode([program, ...args]) {
  if (args.some((arg) => /--(experimental-)?permission/.test(arg))) return false;
  if (/^(ba|z|da)?sh$/.test(path.basename(program)) && args[0] === "-c") {
    const command = /^\s*["']?([^\s"']+)["']?\s[^;&|<>$`*?\n]*$/.exec(args[1] ?? "");
    return command !== null && startsNode([command[1]]);
  }
  return program === process.execPath || /^node(\.exe)?$/.test(path.basename(program));
}

module.exports = { watchProcesses };
