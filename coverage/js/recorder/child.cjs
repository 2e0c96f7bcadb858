// Preloaded into a Node process that a test starts. It reports each fact at once, since such processes get killed.
"use strict";

const { isMainThread } = require("node:worker_threads");

if (isMainThread && process.env.LANEHAND_JS_CHILD) {
  const { watchFiles, watchVariables } = require("./files.cjs");
  const { watchProcesses } = require("./processes.cjs");
  const { watchScripts } = require("./scripts.cjs");
  const { emit, isSource } = require("./session.cjs");

  /** @type {{ key: string, options?: string }} */
  const { key, options } = JSON.parse(process.env.LANEHAND_JS_CHILD);
  for (const name of ["LANEHAND_JS_CHILD", "LANEHAND_JS_RUN", "LANEHAND_JS_PROJECT", "NODE_OPTIONS"])
    Reflect.deleteProperty(process.env, name);
  if (options !== undefined) process.env.NODE_OPTIONS = options;

  const told = new Set();
  /** @type {import("./files.cjs").Observer} */
  const observer = {
    note(kind, value) {
      if (told.has(`${kind}:${value}`)) return;
      told.add(`${kind}:${value}`);
      emit({ shared: key, trace: { [kind]: [value] } });
    },
    loaded: (file) => observer.note(isSource(file) ? "whole" : "data", file),
  };
  emit({ shared: key, trace: {} });
  watchScripts(observer.loaded);
  watchFiles(() => observer);
  watchProcesses(() => observer);
  process.env = watchVariables(process.env, () => observer);
}
