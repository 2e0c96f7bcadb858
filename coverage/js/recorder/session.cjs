// What Lanehand asked of this run, and the file through which every process of the run answers.
"use strict";

// Taken now, since tests replace them.
const { openSync, readFileSync, realpathSync, writeSync } = require("node:fs");
const { stringify } = JSON;
const path = require("node:path");

/**
 * @typedef {object} Request
 * @property {"files" | "discover" | "run"} action
 * @property {string} root
 * @property {string} runner The folder of the vitest or jest package.
 * @property {string} cache
 * @property {string[]} args
 * @property {Record<string, { only?: string[], except?: string[], urgent?: boolean }>} targets By absolute path.
 * @property {boolean} plain Modules get no probes, and count whole.
 */

const requestFile = process.env.LANEHAND_JS_RUN ?? "";
/** @type {Request} */
const request = readRequest(requestFile);
const events = openSync(path.join(path.dirname(requestFile), "events"), "a");
const processKey = `${process.pid}.${Math.random().toString(36).slice(2, 8)}`;
let keys = 0;

/** @type {(file: string) => Request} */
function readRequest(file) {
  const read = JSON.parse(readFileSync(file, "utf8"));
  return { ...read, runner: realpathSync(read.runner) };
}

/** Takes the whole request, of which the runner was started with only a part. Its workers then read that. */
function readWholeRequest() {
  process.env.LANEHAND_JS_RUN = path.join(path.dirname(requestFile), "run.json");
  Object.assign(request, readRequest(process.env.LANEHAND_JS_RUN));
}

/**
 * Appends an event in one write, so that it is whole and outlives a crash.
 * @param {object} event
 */
function emit(event) {
  writeSync(events, `${stringify(event)}\n`);
}

/** A key that no other process of the run uses. */
function newKey() {
  return `${processKey}.${keys++}`;
}

/**
 * Tells which of a file's tests are to run.
 * @type {(file: string) => (name: string) => boolean}
 */
function selection(file) {
  const target = request.targets[path.resolve(file)];
  if (!target || request.action !== "run") return () => false;
  const only = new Set(target.only);
  const except = new Set(target.except);
  return (name) => (only.size > 0 ? only.has(name) : !except.has(name));
}

/**
 * Names a file's tests, in the order of their definition; a repeated name gets a number.
 * @type {(project: string | undefined) => (titles: string[]) => string}
 */
function namer(project) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {(titles: string[]) => string} */
  const name = (titles) => {
    const plain = (project ? `[${project}] ` : "") + (titles.join(" > ").replaceAll(request.root, ".") || "(unnamed)");
    const count = (counts.get(plain) ?? 0) + 1;
    counts.set(plain, count);
    return count > 1 ? name([...titles.slice(0, -1), `${titles.at(-1)} (${count})`]) : plain;
  };
  return name;
}

/**
 * Whether an absolute path is the user's, and not a package's, the system's or ours.
 * @type {(file: string) => boolean}
 */
function isOwn(file) {
  if (!path.isAbsolute(file) || /[\\/]node_modules([\\/]|$)|^\/(dev|proc|sys)\//.test(file)) return false;
  return !path.resolve(file).startsWith(path.dirname(__dirname) + path.sep);
}

/** @type {(file: string) => boolean} */
function isSource(file) {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(file);
}

/**
 * Finds a package that the runner depends on, through a chain of them.
 * @type {(...chain: string[]) => string}
 */
function resolveFromRunner(...chain) {
  const { createRequire } = require("node:module");
  return chain.reduce((from, name) => createRequire(from).resolve(name), path.join(request.runner, "package.json"));
}

function toolchain() {
  const { name, version } = require(path.join(request.runner, "package.json"));
  return `${name} ${version} on Node ${process.versions.node}`;
}

module.exports = { toolchain, request, requestFile, readWholeRequest, emit, newKey, selection, namer, isOwn, isSource, resolveFromRunner };
