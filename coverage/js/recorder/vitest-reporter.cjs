// Reports from vitest's main process, which has the final word on results and can map stack traces.
"use strict";

const path = require("node:path");
const { emit, request, selection } = require("./session.cjs");
const { testsOf } = require("./vitest-tasks.cjs");

/** @typedef {import("./vitest-tasks.cjs").Task} Task */
/** @typedef {import("./vitest-tasks.cjs").TaskError} TaskError */
/** @typedef {{ task: Task }} Reported */
/** @typedef {{ config: any, vite: any }} Project */

class Reporter {
  #startup;
  /** @type {Project[]} */
  #projects = [];
  /** @type {Map<string, import("./vitest-tasks.cjs").Test>} The selected tests that have no result yet, by task id. */
  #waiting = new Map();
  /** @type {Map<string, string>} */
  #printed = new Map();

  /** @param {ReturnType<import("./startup.cjs")["recordStartup"]>} startup */
  constructor(startup) {
    this.#startup = startup;
  }

  /** @param {{ config: any, projects: Project[], getRootProject: () => Project }} vitest */
  onInit(vitest) {
    putUrgentFirst(vitest.config.sequence);
    this.#projects = [...new Set([vitest.getRootProject(), ...vitest.projects])];
    for (const { config, vite } of this.#projects) {
      // Tests that are given up after a failure would pass for skipped ones, and not be stale.
      Object.assign(config, { includeTaskLocation: true, bail: 0 });
      if (config.browser?.enabled) continue;
      if (config.runner) config.env = { ...config.env, LANEHAND_JS_RUNNER: config.runner };
      config.runner = path.join(__dirname, "vitest-runner.mjs");
      admitRecorder(vite.config);
    }
  }

  /** Global set-up has run by the time that the first file is queued. */
  onTestModuleQueued() {
    for (const { vite } of this.#projects.splice(0)) {
      for (const file of vite.environments?.__vitest__?.moduleGraph.fileToModulesMap.keys() ?? []) this.#startup.loaded(file);
    }
    this.#startup.finish();
  }

  /** @param {Reported} module */
  onTestModuleCollected({ task: { file } }) {
    if (file.result?.errors?.length) return;
    const tests = testsOf(file);
    const wanted = selection(file.filepath);
    for (const [task, test] of tests) if (wanted(test.name)) this.#waiting.set(task.id, test);
    emit({ listed: { file: file.filepath, tests: [...tests.values()] } });
  }

  /** @param {{ taskId?: string, content: string }} log */
  onUserConsoleLog({ taskId = "", content }) {
    if (this.#waiting.has(taskId)) this.#printed.set(taskId, ((this.#printed.get(taskId) ?? "") + content).slice(-20_000));
  }

  /** @param {Reported} test */
  onTestCaseResult({ task }) {
    if (task.result?.state === "fail") this.#finish(task);
  }

  /** @param {Reported} module */
  onTestModuleEnd({ task: { file } }) {
    /** @type {(task: Task) => void} */
    const visit = (task) => {
      if (!task.tasks) return this.#finish(task);
      task.tasks.forEach(visit);
      if (task.result?.errors?.length) broken(file.filepath, task.result.errors);
    };
    visit(file);
  }

  /** @type {(modules: Reported[], errors: TaskError[]) => void} */
  onTestRunEnd(modules, errors) {
    // Vitest 3 announces no end for a file that it cannot collect.
    for (const module of modules) if (module.task.result?.state === "fail") this.onTestModuleEnd(module);
    this.#startup.finish();
    for (const error of errors) {
      if (error.VITEST_TEST_PATH) broken(error.VITEST_TEST_PATH, [error]);
      else emit({ fatal: [error.message, error.cause?.message].filter(Boolean).join(" ") });
    }
    emit({ complete: true });
  }

  /** @param {Task} task */
  #finish({ id, mode, result }) {
    const test = this.#waiting.get(id);
    const state = result?.state ?? mode;
    const status = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" }[state];
    if (!test || !status) return;
    this.#waiting.delete(id);
    const errors = status === "failed" ? result?.errors?.map(describe) : undefined;
    emit({ result: { ...test, status, milliseconds: result?.duration, errors, printed: errors && this.#printed.get(id) } });
    this.#printed.delete(id);
  }
}

/**
 * Starts the likeliest failures ahead of the other files, unless the project has an order of its own.
 * @param {{ sequencer: new (...args: any[]) => any }} sequence
 */
function putUrgentFirst(sequence) {
  if (sequence.sequencer.name !== "BaseSequencer") return;
  /** @type {(file: { moduleId: string }) => number} */
  const rank = ({ moduleId }) => (request.targets[path.resolve(moduleId)]?.urgent ? 0 : 1);
  sequence.sequencer = class extends sequence.sequencer {
    /** @param {{ moduleId: string, project: object }[]} files */
    async sort(files) {
      /** @type {typeof files} */
      const sorted = await super.sort(files);
      // Each project's files stay together.
      const projects = sorted.map(({ project }) => project);
      return sorted.sort((a, b) => projects.indexOf(a.project) - projects.indexOf(b.project) || rank(a) - rank(b));
    }
  };
}

/**
 * Vite loads files from outside the project only where it is told to.
 * @param {{ server: { fs: { allow: string[] } } }} config
 */
function admitRecorder(config) {
  config.server.fs.allow.push(__dirname.replaceAll(path.sep, "/"));
}

/** @type {(file: string, errors: TaskError[]) => void} */
function broken(file, errors) {
  if (path.resolve(file) in request.targets) emit({ broken: { file, errors: errors.map(describe) } });
}

/**
 * An error in the form that failure.go reads.
 * @param {TaskError} error
 */
function describe(error) {
  const { name, message, diff, stacks = [], id, loc } = error;
  const place = loc ?? error.errors?.[0]?.loc;
  const frames = stacks.map(({ method, file, line, column }) => `    at ${method || "<anonymous>"} (${file}:${line}:${column})`);
  return {
    message: name && message ? `${name}: ${message}` : (message ?? String(error)),
    detail: diff,
    stack: frames.length > 0 ? frames.join("\n") : error.stack,
    file: place && (place.file ?? id),
    line: place?.line,
  };
}

module.exports = { Reporter, admitRecorder };
