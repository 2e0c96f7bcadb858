// What the transformer, the set-up file and the test runner share in a process that runs jest's test files.
"use strict";

const { watchFiles, watchVariables } = require("./files.cjs");
const { watchProcesses } = require("./processes.cjs");
const { Recorder } = require("./recorder.cjs");
const { startupKey } = require("./startup.cjs");

const worker = {
  /** @type {{ recorder: Recorder, work: import("./work.cjs").Work } | undefined} The test file under way. */
  file: undefined,
  /** Above zero while a transformer works or jest loads itself. What they read is not the tests' doing. */
  paused: 0,
  /** @type {Map<string, string>} The files that jest has read for this test file. */
  read: new Map(),
  /** Whether a transformer fails a file for its type errors. */
  checksTypes: false,
  /** @type {Map<string, string[]>} The files whose types go into each compiled one, though they may never load. */
  compiledWith: new Map(),
  /** @type {import("./files.cjs").Observer | undefined} Takes the place of the tests in watching files. */
  listener: undefined,
};

const current = () => (worker.paused > 0 ? undefined : worker.file?.recorder);
watchFiles(() => worker.listener ?? current());
watchProcesses(current);

Object.defineProperty(globalThis, "__lanehandAttach", {
  /** @param {typeof globalThis} sandbox */
  value(sandbox) {
    const recorder = new Recorder();
    recorder.install(sandbox);
    worker.file = { recorder, work: recorder.begin() };
    recorder.note("leans", startupKey);
    sandbox.process.env = watchVariables(sandbox.process.env, current);
  },
});

module.exports = { worker };
