// Wraps one of the project's transformers, and instruments what it returns. Jest caches the result.
"use strict";

const { digest } = require("./cache.cjs");
const { worker } = require("./jest-worker.cjs");
const { isOwn, isSource, resolveFromRunner } = require("./session.cjs");

/** @typedef {{ code: string, map?: string | import("./maps.cjs").SourceMap | null }} Output */
/** @typedef {{ cacheFS: Map<string, string>, configString: string }} Options */

const transformPackage = ["@jest/core", "@jest/transform"];

/** @param {{ module?: string, options?: any }} own Without a module, the files have no transformer. */
async function createTransformer({ module, options: transformerConfig }) {
  const loaded = module
    ? await require(resolveFromRunner("@jest/core", "jest-util")).requireOrImportModule(module)
    : { process: unchanged };
  const inner = loaded.createTransformer ? await loaded.createTransformer(transformerConfig) : loaded;
  const isTsJest = /[\\/]ts-jest[\\/]/.test(module ?? "");
  if (isTsJest) worker.checksTypes = transformerConfig?.diagnostics !== false && !transformerConfig?.isolatedModules;

  /** @type {(method: string, source: string, file: string, options: Options) => any} */
  const call = (method, source, file, options) => {
    worker.read = options.cacheFS;
    worker.paused++;
    try {
      return inner[method]?.(source, file, { ...options, transformerConfig });
    } finally {
      worker.paused--;
    }
  };
  /** @type {(key: string | undefined, source: string, file: string, options: Options) => string} */
  const cacheKey = (key, source, file, options) => {
    // Asked for a key a second time, ts-jest looks only at the files that this one imports, however warm its cache is.
    if (isTsJest)
      worker.compiledWith.set(
        file,
        probedBy(() => call("getCacheKey", source, file, options)),
      );
    return digest([key ?? "", __dirname, file, source, options.configString]);
  };

  /** @type {Record<string, ((source: string, file: string, options: Options) => unknown) | undefined>} */
  const transformer = {
    getCacheKey: (...args) => cacheKey(call("getCacheKey", ...args), ...args),
    getCacheKeyAsync: async (...args) =>
      cacheKey(await call(inner.getCacheKeyAsync ? "getCacheKeyAsync" : "getCacheKey", ...args), ...args),
    process: inner.process && ((...args) => withProbes(call("process", ...args), args[0], args[1])),
    processAsync: async (...args) =>
      withProbes(await call(inner.processAsync ? "processAsync" : "process", ...args), args[0], args[1]),
  };
  return transformer;
}

/** @type {(action: () => void) => string[]} */
function probedBy(action) {
  /** @type {Set<string>} */
  const files = new Set();
  worker.listener = { note: (kind, file) => kind === "probes" && files.add(file), loaded() {} };
  try {
    action();
  } finally {
    worker.listener = undefined;
  }
  return [...files];
}

/** @type {(code: string) => Output} */
function unchanged(code) {
  return { code };
}

/**
 * A file that is returned as it came has no probes, and counts whole.
 * @type {(output: Output, source: string, file: string) => Output}
 */
function withProbes(output, source, file) {
  if (typeof output?.code !== "string" || !isOwn(file) || !isSource(file)) return output;
  const maps = require("./maps.cjs").sourceMaps(...transformPackage, "@jridgewell/trace-mapping");
  const comments = require(resolveFromRunner(...transformPackage, "convert-source-map"));
  const given = output.map || comments.fromSource(output.code)?.toObject();
  const map = typeof given === "string" ? JSON.parse(given) : given;
  const mappings = map && maps.decode(map, file);
  if (map ? !mappings : output.code !== source) return output;

  const code = comments.removeComments(output.code);
  const program = parse(code);
  if (!program) return output;
  const result = require("./instrument.cjs").instrument(file, code, program, mappings);
  return { code: result.code, map: { version: 3, names: [], sources: [file], ...map, mappings: maps.encode(result.mappings) } };
}

/**
 * Jest reports a syntax error better than we would.
 * @type {(code: string) => import("./syntax.cjs").Node | undefined}
 */
function parse(code) {
  const parser = require(resolveFromRunner(...transformPackage, "@babel/core", "@babel/parser"));
  const plugins = [["estree", { classFeatures: true }]];
  try {
    return parser.parse(code, { sourceType: "unambiguous", allowReturnOutsideFunction: true, attachComment: false, plugins })
      .program;
  } catch {
    return undefined;
  }
}

module.exports = { createTransformer };
