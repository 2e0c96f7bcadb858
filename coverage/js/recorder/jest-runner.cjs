// Wraps jest-circus for one test file: selects its tests, and reports them as its events come.
"use strict";

const { worker } = require("./jest-worker.cjs");
const { emit, isOwn, namer, resolveFromRunner, selection } = require("./session.cjs");
const { Work } = require("./work.cjs");

/**
 * @typedef {object} Block A test or a describe block.
 * @property {string} name
 * @property {Block} [parent]
 * @property {Block[]} [children] A test has none.
 * @property {string} [mode]
 * @property {boolean} [concurrent]
 * @property {number | null} [duration]
 * @property {any[]} errors
 * @property {{ stack?: string }} asyncError Made where the test was defined.
 */

/** @typedef {{ name: string, test: Block, describeBlock: Block }} Event */
/** @typedef {{ file: string, name: string, line?: number }} Test */

/** @type {(globalConfig: object, config: import("./jest-reporter.cjs").Config, environment: any, runtime: object, file: string, ...rest: unknown[]) => Promise<unknown>} */
async function runFile(globalConfig, config, environment, runtime, file, ...rest) {
  if (!worker.file) throw new Error("Lanehand's set-up file did not run. Run this suite with [testing] command instead.");
  const { recorder, work } = worker.file;
  const follower = new Follower(recorder, work, file, config.displayName?.name);
  const own = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (/** @type {Event} */ event, /** @type {{ rootDescribeBlock: Block }} */ state) => {
    if (event.name === "setup") worker.paused = 0;
    follower.handle(event, state.rootDescribeBlock);
    return own?.(event, state);
  };

  try {
    worker.paused = 1;
    const circus = require(config.lanehandTestRunner ?? "");
    const result = await (circus.default ?? circus)(globalConfig, config, environment, runtime, file, ...rest);
    if (!follower.listed && !result.testExecError)
      throw new Error("Lanehand follows only jest-circus. Run this suite with [testing] command instead.");
    const { buildSnapshotResolver } = require(resolveFromRunner("@jest/core", "jest-snapshot"));
    const snapshots = (await buildSnapshotResolver(config)).resolveSnapshotPath(file);
    recorder.note("reads", snapshots);
    if (result.snapshot.added + result.snapshot.updated > 0) recorder.note("writes", snapshots);
    return result;
  } finally {
    noteUnprobed(recorder);
    follower.finish();
    Object.assign(worker, { file: undefined, paused: 0 });
  }
}

/**
 * Types, JSON, files that the transformers leave alone, and a custom environment have no probes.
 * @param {import("./recorder.cjs").Recorder} recorder
 */
function noteUnprobed(recorder) {
  const files = [...worker.read.keys(), ...Object.keys(require.cache)].filter(isOwn);
  for (const file of files) {
    if (worker.checksTypes && isTypeScript(file)) recorder.note("typed", file);
    if (!recorder.followed.has(file)) recorder.loaded(file);
  }
  for (const file of new Set(files.flatMap((compiled) => worker.compiledWith.get(compiled) ?? []))) {
    if (isTypeScript(file) && !recorder.followed.has(file)) recorder.note("typed", file);
  }
}

/** @type {(file: string) => boolean} */
function isTypeScript(file) {
  return /\.[cm]?tsx?$/.test(file);
}

class Follower {
  listed = false;
  /** @type {Map<Block, Test>} The selected tests. */
  #tests = new Map();
  /** @type {Map<Block | undefined, Work>} */
  #works = new Map();
  /** @type {Block[]} Tests that have ended. Jest's own handlers add errors after ours, so they wait for the next event. */
  #ended = [];
  /** All the file's work. Older versions of jest start concurrent tests ahead of their events, so any of it may be theirs. */
  #everything = new Work();
  #announcesConcurrency = false;
  #recorder;
  #work;
  #file;
  #name;

  /** @param {import("./recorder.cjs").Recorder} recorder @param {Work} work @param {string} file @param {string} [project] */
  constructor(recorder, work, file, project) {
    this.#recorder = recorder;
    this.#work = work;
    this.#file = file;
    this.#name = namer(project);
  }

  /** @type {(event: Event, root: Block) => void} */
  handle({ name, test, describeBlock }, root) {
    this.#report();
    if (name === "run_start") this.#select(root);
    else if (name === "concurrent_tests_start") this.#announcesConcurrency = true;
    else if (name === "run_describe_start") this.#works.set(describeBlock, this.#begin(describeBlock));
    else if (name === "run_describe_finish") Work.publish([this.#end(describeBlock)]);
    else if (!this.#tests.has(test)) return;
    else if (name === "test_start") this.#start(test);
    else if (name === "test_done" || name === "test_skip" || name === "test_todo") {
      const work = this.#end(test);
      if (test.concurrent && !this.#announcesConcurrency) work.leans.add(this.#everything);
      if (name === "test_done") this.#ended.push(test);
      else emit({ finished: { ...this.#tests.get(test), status: "skipped" }, trace: work.trace() });
    }
  }

  finish() {
    this.#report();
    this.#recorder.end(this.#work);
    const needed = [...this.#everything.leans].some((work) => work.leans.has(this.#everything));
    Work.publish(needed ? [this.#work, this.#everything] : [this.#work]);
  }

  /** @param {Block} root */
  #select(root) {
    const wanted = selection(this.#file);
    /** @type {Test[]} */
    const tests = [];
    /** @type {(block: Block, titles: string[]) => void} */
    const visit = (block, titles) => {
      if (block.children) return block.children.forEach((child) => visit(child, [...titles, child.name]));
      const test = { file: this.#file, name: this.#name(titles), line: lineIn(this.#file, block.asyncError.stack) };
      tests.push(test);
      if (wanted(test.name)) this.#tests.set(block, test);
      else block.mode = "skip";
    };
    visit(root, []);
    this.listed = true;
    emit({ listed: { file: this.#file, tests } });
  }

  /** @param {Block} test */
  #start(test) {
    emit({ started: this.#tests.get(test) });
    this.#works.set(test, this.#begin(test));
  }

  /** @param {Block} block */
  #begin(block) {
    return this.#recorder.begin(this.#works.get(block.parent) ?? this.#work);
  }

  /** @param {Block} block */
  #end(block) {
    const work = this.#works.get(block) ?? this.#work;
    this.#recorder.end(work);
    this.#everything.leans.add(work);
    return work;
  }

  #report() {
    for (const test of this.#ended.splice(0)) {
      const outcome = {
        status: test.errors.length > 0 ? "failed" : "passed",
        milliseconds: test.duration,
        errors: test.errors.map(describe),
      };
      emit({ finished: { ...this.#tests.get(test), ...outcome }, trace: this.#works.get(test)?.trace() });
    }
  }
}

/** @type {(file: string, stack?: string) => number | undefined} */
function lineIn(file, stack = "") {
  const index = stack.indexOf(`${file}:`);
  return index < 0 ? undefined : Number.parseInt(stack.slice(index + file.length + 1), 10);
}

/**
 * An error in the form that failure.go reads. Jest pairs what was thrown with an error made where the test was defined.
 * @param {any} error
 */
function describe(error) {
  const [thrown, origin] = Array.isArray(error) ? error : [error];
  const stack = typeof thrown?.stack === "string" ? thrown.stack : undefined;
  const message = thrown?.message || (typeof thrown === "string" ? thrown : (stack ?? require("node:util").inspect(thrown)));
  return {
    message: thrown?.name && thrown.name !== "Error" ? `${thrown.name}: ${message}` : message,
    stack: `${stack ?? ""}\n${origin?.stack ?? ""}`,
  };
}

module.exports = runFile;
