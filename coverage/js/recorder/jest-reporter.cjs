// Puts the recorder into each project's configuration, and reports the files that fail as a whole.
"use strict";

const path = require("node:path");
const { watchScripts } = require("./scripts.cjs");
const { emit } = require("./session.cjs");

/**
 * @typedef {object} Config The parts of jest's normalised project configuration that we use.
 * @property {[string, string, unknown][]} transform
 * @property {string[]} transformIgnorePatterns
 * @property {string[]} setupFiles
 * @property {string} testRunner
 * @property {string} [globalSetup]
 * @property {string} [lanehandTestRunner] The project's own.
 * @property {{ name: string }} [displayName]
 */

/** @typedef {{ path: string, context: { config: Config } }} TestFile */

class Reporter {
  /** @type {ReturnType<import("./startup.cjs")["recordStartup"]>} */
  #startup = Reflect.get(globalThis, "__lanehandStartup");
  #hasGlobalSetup;

  /** @param {{ globalSetup?: string, projects: string[] }} globalConfig */
  constructor({ globalSetup, projects }) {
    // Any project may have its own.
    this.#hasGlobalSetup = Boolean(globalSetup) || projects.length > 1;
  }

  /**
   * Jest waits for this call before it hands a file's configuration to a worker.
   * @param {TestFile} test
   */
  onTestFileStart({ context }) {
    this.#finishStartup(context.config);
    if (!context.config.lanehandTestRunner) context.config = withRecorder(context.config);
  }

  /**
   * @param {TestFile} test
   * @param {{ testExecError?: { message?: string, stack?: string }, failureMessage?: string }} result
   */
  onTestFileResult({ path: file }, { testExecError: error, failureMessage }) {
    if (error)
      emit({
        broken: { file, errors: [{ message: error.message || error.stack, stack: error.stack }], printed: failureMessage },
      });
  }

  /**
   * Global set-up has run by the time that the first file starts. Asking V8 what it loaded is slow, so only then.
   * @param {Config} config
   */
  #finishStartup(config) {
    if (config.lanehandTestRunner) return;
    if (this.#hasGlobalSetup || config.globalSetup) watchScripts(this.#startup.loaded)();
    this.#startup.finish();
  }

  onRunComplete() {
    emit({ complete: true });
  }
}

/** @type {(config: Config) => Config} */
function withRecorder(config) {
  const wrapper = path.join(__dirname, "jest-transform.cjs");
  /** @type {Config["transform"]} */
  const transform = config.transform.map(([pattern, module, options]) => [pattern, wrapper, { module, options }]);
  if (!transform.some(([pattern]) => pattern === "\\.[cm]?js$")) transform.push(["\\.[cm]?js$", wrapper, {}]);
  return {
    ...config,
    transform,
    transformIgnorePatterns: [...config.transformIgnorePatterns, `^${__dirname.replace(/[^\w/]/g, "\\$&")}`],
    setupFiles: [path.join(__dirname, "jest-setup.cjs"), ...config.setupFiles],
    testRunner: path.join(__dirname, "jest-runner.cjs"),
    lanehandTestRunner: config.testRunner,
  };
}

module.exports = Reporter;
