// Records what the runner's main process does for all tests: configuration modules and global set-up.
"use strict";

const { watchFiles, watchVariables } = require("./files.cjs");
const { emit, isOwn, isSource } = require("./session.cjs");

/** Every test file leans on this key. */
const startupKey = "startup";

/** @returns {{ loaded: (file: string) => void, finish: () => void }} */
function recordStartup() {
  /** @type {Partial<Record<string, string[]>>} */
  const trace = {};
  /** @type {import("./files.cjs").Observer} */
  const observer = {
    note: (kind, value) => void (trace[kind] ??= []).push(value),
    loaded: (file) => observer.note(isSource(file) ? "whole" : "data", file),
    // The runner itself reads the whole project.
    heeds: (callers) =>
      isUsers((callers.find((file) => !file.startsWith("node:internal/modules/")) ?? "").replace(/^file:\/\//, "")),
  };
  let finished = false;
  watchFiles(() => (finished ? undefined : observer));
  process.env = watchVariables(process.env, () => (finished ? undefined : observer));
  return {
    loaded(file) {
      if (!finished && isOwn(file)) observer.loaded(file);
    },
    finish() {
      if (!finished) emit({ shared: startupKey, trace });
      finished = true;
    },
  };
}

/**
 * Vite runs its configuration from a bundle, which it names after the file.
 * @type {(file: string) => boolean}
 */
function isUsers(file) {
  return isOwn(file) || /\.timestamp-[\w-]+\.mjs$/.test(file);
}

module.exports = { recordStartup, startupKey };
