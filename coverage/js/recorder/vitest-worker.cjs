// Selects and records tests inside a vitest worker.
"use strict";

const path = require("node:path");
const { watchFiles, watchVariables } = require("./files.cjs");
const { watchProcesses } = require("./processes.cjs");
const { Recorder } = require("./recorder.cjs");
const { instrumentRequired } = require("./required.cjs");
const { emit, isOwn, selection } = require("./session.cjs");
const { startupKey } = require("./startup.cjs");
const { testsOf } = require("./vitest-tasks.cjs");
const { Work } = require("./work.cjs");

/** @typedef {import("./vitest-tasks.cjs").Task} Task */

const recorder = new Recorder();
recorder.install(globalThis);
watchFiles(() => recorder);
watchProcesses(() => recorder);
process.env = watchVariables(process.env, () => recorder);
const required = instrumentRequired();

/** @param {new (...args: any[]) => any} Runner */
function withRecording(Runner) {
  return class extends Runner {
    /** @type {Map<Task, Work>} */
    #works = new Map();
    /** @type {Map<Task, import("./vitest-tasks.cjs").Test>} The selected tests that are not yet reported. */
    #tests = new Map();

    /** @param {Task} file */
    async onCollectStart(file) {
      this.#works.set(file, recorder.begin());
      recorder.note("leans", startupKey);
      const state = Reflect.get(globalThis, "__vitest_worker__");
      if (state.metaEnv) state.metaEnv = watchVariables(state.metaEnv, () => recorder);
      return super.onCollectStart?.(file);
    }

    /** @param {Task} suite */
    async onBeforeRunSuite(suite) {
      if (suite === suite.file) this.#select(suite.file);
      else if (suite.mode === "run") this.#begin(suite);
      return super.onBeforeRunSuite?.(suite);
    }

    /** @param {Task} task */
    async onBeforeRunTask(task) {
      await super.onBeforeRunTask?.(task);
      const test = this.#tests.get(task);
      if (!test || task.mode !== "run") return;
      emit({ started: { file: test.file, name: test.name } });
      this.#begin(task);
    }

    /** @param {Task} task */
    async onAfterRunTask(task) {
      await super.onAfterRunTask?.(task);
      this.#end(task);
    }

    /** @param {Task} suite */
    async onAfterRunSuite(suite) {
      await super.onAfterRunSuite?.(suite);
      this.#end(suite);
    }

    /** @param {Task[]} files */
    async onAfterRunFiles(files) {
      for (const file of files) this.#end(file);
      return super.onAfterRunFiles?.(files);
    }

    /** @param {Task["file"]} file */
    #select(file) {
      const wanted = selection(file.filepath);
      for (const [task, test] of testsOf(file)) if (wanted(test.name)) this.#tests.set(task, test);
      /** @type {(task: Task) => boolean} */
      const keep = (task) => {
        const kept = task.tasks ? task.tasks.filter(keep).length > 0 : this.#tests.has(task);
        // An empty suite is an error that vitest must get to report.
        if (!kept && task.tasks?.length !== 0) task.mode = "skip";
        return kept;
      };
      keep(file);
    }

    /** @param {Task} task */
    #begin(task) {
      this.#works.set(task, recorder.begin(this.#works.get(task.suite ?? task.file)));
    }

    /** @param {Task} task */
    #end(task) {
      // Tests that were skipped, or whose suite failed, have had no end of their own.
      for (const child of task.tasks ?? []) this.#end(child);
      const work = this.#works.get(task);
      if (work && task === task.file) noteUnfollowed();
      if (work) recorder.end(work);
      this.#works.delete(task);
      if (work && task.tasks) Work.publish([work]);

      const test = this.#tests.get(task);
      if (!test) return;
      this.#tests.delete(task);
      const { state, duration } = task.result ?? {};
      const status = state === "pass" ? "passed" : state === "fail" ? "failed" : "skipped";
      emit({ traced: { ...test, status, milliseconds: duration }, trace: (work ?? this.#skipped(task)).trace() });
    }

    /** @param {Task} task */
    #skipped(task) {
      const work = new Work();
      for (let up = task; work.leans.size === 0 && up !== task.file;) {
        up = up.suite ?? task.file;
        const suite = this.#works.get(up);
        if (suite) work.leans.add(suite);
      }
      return work;
    }
  };
}

/** Finds the project's modules that Node loaded by itself, or that ran before the recorder. Asking V8 is slow, and seldom needed. */
function noteUnfollowed() {
  const state = Reflect.get(globalThis, "__vitest_worker__");
  /** @type {string[]} */
  const ids = [...((state.evaluatedModules?.idToModuleMap ?? state.moduleCache)?.keys() ?? [])];
  /** @type {(file: string) => boolean} */
  const unfollowed = (file) => isOwn(file) && !recorder.followed.has(path.resolve(file));
  const suspects = ids.map((id) => id.replace(/^file:\/\/|\?.*/g, "")).filter(unfollowed);
  if (suspects.length === 0 && ids.length > 0 && !required.sawModule) return;
  require("./scripts.cjs").watchScripts((file) => unfollowed(file) && recorder.loaded(file))();
}

module.exports = { withRecording };
