// Names vitest's tests, alike in its main process and in its workers.
"use strict";

const { namer } = require("./session.cjs");

/**
 * @typedef {object} Task A file, suite or test.
 * @property {string} id
 * @property {string} name
 * @property {string} mode
 * @property {Task[]} [tasks] A test has none.
 * @property {Task} [suite]
 * @property {Task & { filepath: string, projectName?: string }} file
 * @property {{ line: number }} [location]
 * @property {{ state: string, duration?: number, errors?: TaskError[] }} [result]
 */

/**
 * @typedef {object} TaskError
 * @property {string} [name]
 * @property {string} [message]
 * @property {string} [stack]
 * @property {string} [diff]
 * @property {{ file: string, line: number, column: number, method?: string }[]} [stacks]
 * @property {string} [id] The file that does not build.
 * @property {{ file?: string, line: number }} [loc]
 * @property {TaskError[]} [errors]
 * @property {TaskError} [cause]
 * @property {string} [VITEST_TEST_PATH]
 */

/** @typedef {{ file: string, name: string, line?: number }} Test */

/** @type {(file: Task["file"]) => Map<Task, Test>} */
function testsOf(file) {
  const name = namer(file.projectName);
  /** @type {Map<Task, Test>} */
  const tests = new Map();
  /** @type {(suite: Task, titles: string[]) => void} */
  const visit = (suite, titles) => {
    for (const task of suite.tasks ?? []) {
      if (task.tasks) visit(task, [...titles, task.name]);
      else tests.set(task, { file: file.filepath, name: name([...titles, task.name]), line: task.location?.line });
    }
  };
  visit(file, []);
  return tests;
}

module.exports = { testsOf };
