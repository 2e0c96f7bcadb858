// Notes the files that a test process uses, and whether it starts anything that cannot be followed.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { join, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const threads = require("node:worker_threads");

const job = process.env.LANEHAND_NODE_JOB ?? "";
const { writeFileSync } = fs;
/** @type {Record<"reads" | "probes" | "writes" | "trees", Set<string>>} */
const seen = { reads: new Set(), probes: new Set(), writes: new Set(), trees: new Set() };

/**
 * @param {any} owner
 * @param {string[]} names
 * @param {(args: any[]) => void} note
 */
function watch(owner, names, note) {
  for (const name of names.flatMap((name) => [name, name + "Sync"])) {
    if (typeof owner[name] !== "function") continue;
    owner[name] = new Proxy(owner[name], {
      apply(target, self, args) {
        note(args);
        return Reflect.apply(target, self, args);
      },
    });
  }
}

/**
 * @param {keyof typeof seen} kind
 * @param {unknown} file
 */
function add(kind, file) {
  if (file instanceof URL && file.protocol === "file:") seen[kind].add(fileURLToPath(file));
  else if (typeof file === "string" || Buffer.isBuffer(file)) seen[kind].add(resolve(file.toString()));
}

function everything() {
  seen.trees.add(".");
}

function start() {
  for (const owner of [fs, fs.promises]) {
    watch(owner, ["readFile", "open", "openAsBlob", "createReadStream", "copyFile"], ([file]) => add("reads", file));
    watch(owner, ["exists", "access", "stat", "lstat"], ([file]) => add("probes", file));
    watch(owner, ["writeFile", "appendFile", "createWriteStream", "mkdir", "rm", "unlink"], ([file]) => add("writes", file));
    watch(owner, ["readdir", "opendir"], ([folder, options]) => (options?.recursive ? everything() : add("reads", folder)));
    watch(owner, ["glob", "cp"], everything);
  }
  const children = require("node:child_process");
  watch(children.ChildProcess.prototype, ["spawn"], everything);
  watch(children, ["spawn", "exec", "execFile"], everything);
  watch(process, ["loadEnvFile"], ([file]) => add("reads", file ?? ".env"));
  syncBuiltinESMExports();
  process.on("worker", everything);
  let isIdle = false;
  process.on("beforeExit", () => (isIdle = true));
  process.on("exit", () => {
    // A test may exit before the reporter has heard of it. Having loaded the runner, the process owes a last event.
    const loaded = /** @type {any} */ (process).moduleLoadList.includes("NativeModule test");
    if (loaded && !fs.existsSync(join(job, "events")) && !isIdle) writeFileSync(join(job, "events"), "{}\n");
    const lists = Object.entries(seen).map(([kind, files]) => [kind, [...files]]);
    writeFileSync(join(job, "watched"), JSON.stringify(Object.fromEntries(lists)));
  });
}

// A fork takes our options over, and must neither report nor be watched.
process.execArgv = process.execArgv.filter(
  (option, at, all) => option !== __filename && all[at + 1] !== __filename && !option.startsWith("--test-reporter="),
);
if (threads.isMainThread) start();
