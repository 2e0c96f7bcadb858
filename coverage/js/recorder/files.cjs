// Watches which files and environment variables the code under test uses.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { cloneable } = require("./clones.cjs");
const { isOwn, isSource } = require("./session.cjs");

/** @typedef {import("./work.cjs").FactKind} FactKind */

/**
 * @typedef {object} Observer
 * @property {(kind: FactKind, value: string) => void} note
 * @property {(file: string) => void} loaded Takes data that a module loader read, and will keep.
 * @property {(callers: string[]) => boolean} [heeds] Filters by the files on the stack.
 */

/** @type {Record<string, (FactKind | undefined)[]>} What each function does with its first arguments. */
const uses = {
  readFile: ["reads"],
  readdir: ["reads"],
  opendir: ["reads"],
  readlink: ["reads"],
  open: ["reads"],
  openAsBlob: ["reads"],
  createReadStream: ["reads"],
  glob: ["trees"],
  stat: ["probes"],
  lstat: ["probes"],
  access: ["probes"],
  exists: ["probes"],
  copyFile: ["reads", "writes"],
  cp: ["trees", "writes"],
  rename: ["writes", "writes"],
  symlink: [undefined, "writes"],
  writeFile: ["writes"],
  appendFile: ["writes"],
  createWriteStream: ["writes"],
  mkdir: ["writes"],
  rm: ["writes"],
  rmdir: ["writes"],
  unlink: ["writes"],
};

const loader = /^node:internal\/modules\//;
const jest =
  /[\\/]node_modules[\\/](@jest[\\/][\w-]+|jest-(runtime|resolve|util|snapshot|message-util|circus)|write-file-atomic)[\\/]/;
const workingFolder = process.cwd.bind(process);

/**
 * Wraps the functions of `fs`.
 * @param {() => Observer | undefined} current
 */
function watchFiles(current) {
  for (const [name, kinds] of Object.entries(uses)) {
    for (const [holder, key] of /** @type {[object, string][]} */ ([
      [fs, name],
      [fs, `${name}Sync`],
      [fs.promises, name],
    ])) {
      intercept(holder, key, (args) => {
        const observer = current();
        if (observer) kinds.forEach((kind, index) => kind && report(observer, ...refine(name, kind, args[index], args[1])));
      });
    }
  }
  syncBuiltinESMExports();
}

/** @type {(name: string, kind: FactKind, target: unknown, options: any) => [FactKind, unknown]} */
function refine(name, kind, target, options) {
  if (name === "glob") return [kind, options?.cwd ?? "."];
  if (name === "open" && (typeof options === "number" ? options & fs.constants.O_WRONLY : /^[wa]/.test(options)))
    return ["writes", target];
  return [kind === "reads" && options?.recursive ? "trees" : kind, target];
}

/** @type {(observer: Observer, kind: FactKind, target: any) => void} */
function report(observer, kind, target) {
  const name = target?.protocol === "file:" ? fileURLToPath(target.href) : Buffer.isBuffer(target) ? target.toString() : target;
  if (typeof name !== "string") return;
  const file = path.resolve(workingFolder(), name);
  if (!isOwn(file)) return;
  const stack = callers();
  // Loaders and stack traces read sources, whose use the probes tell better.
  if (!stack || observer.heeds?.(stack) === false || jest.test(stack[0] ?? "")) return;
  if (!loader.test(stack[0] ?? "")) observer.note(kind, file);
  else if (kind === "reads" && !isSource(file)) observer.loaded(file);
}

/**
 * The files on the stack, from the caller of `fs` outwards. V8 gives none while it formats another stack.
 * @returns {string[] | undefined}
 */
function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() ?? "");
  Error.stackTraceLimit = 16;
  const files = /** @type {unknown} */ (new Error().stack);
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(files)
    ? files.filter((file) => !file.startsWith(__dirname) && !/^$|^node:(internal\/)?fs|graceful-fs/.test(file))
    : undefined;
}

/**
 * Shows a function's arguments to `before`, which may change them. Its name and properties stay.
 * @type {(holder: any, key: string, before: (args: any[]) => void) => void}
 */
function intercept(holder, key, before) {
  if (typeof holder[key] !== "function") return;
  holder[key] = new Proxy(holder[key], {
    apply(original, self, args) {
      before(args);
      return Reflect.apply(original, self, args);
    },
  });
}

/**
 * A stand-in for `process.env` that reports what is read.
 * @template {object} T
 * @param {T} variables
 * @param {() => Observer | undefined} current
 * @returns {T}
 */
function watchVariables(variables, current) {
  /** @type {Set<string | symbol>} What Node is copying for a child, which reports its own reads. */
  let inherited = new Set();
  /** @param {string | symbol} name */
  const note = (name) => {
    const observer = current();
    if (typeof name !== "string" || name in Object.prototype || inherited.delete(name)) return;
    if (observer?.heeds?.(callers() ?? []) !== false) observer?.note("variables", name);
  };
  const standIn = new Proxy(variables, {
    ownKeys(target) {
      const names = Reflect.ownKeys(target);
      const caller = callers()?.[0] ?? "";
      inherited = new Set(caller === "node:child_process" ? names : []);
      if (isOwn(caller)) current()?.note("variables", "*");
      return names;
    },
    get: (target, name) => (note(name), Reflect.get(target, name)),
    has: (target, name) => (note(name), Reflect.has(target, name)),
    set: (target, name, value) => Reflect.set(target, name, value),
  });
  return cloneable(standIn);
}

module.exports = { watchFiles, watchVariables, intercept };
