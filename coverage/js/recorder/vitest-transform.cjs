// Instruments the modules that Vite serves to vitest.
"use strict";

const { readFileSync } = require("node:fs");
const path = require("node:path");
const { cached } = require("./cache.cjs");
const { instrument, instrumentWhole } = require("./instrument.cjs");
const { sourceMaps } = require("./maps.cjs");
const { isOwn, isSource, request } = require("./session.cjs");

/**
 * @typedef {object} PluginContext
 * @property {{ name: string }} [environment]
 * @property {(code: string) => import("./syntax.cjs").Node} parse
 * @property {() => import("./maps.cjs").SourceMap} getCombinedSourcemap
 */

/** @typedef {{ code: string, map: object | null }} Output */

/** @param {{ loaded: (file: string) => void }} startup */
function transformer(startup) {
  const maps = sourceMaps("magic-string");
  /** @type {(code: string, id: string, context: PluginContext) => Output | undefined} */
  return (code, id, context) => {
    const [name, query] = id.split("?");
    if (!isOwn(name)) return undefined;
    const file = path.resolve(name);
    startup.loaded(file);
    if (/(^|&)(raw|url|worker)\b/.test(query ?? "")) return { code: code + loading(file, "reads"), map: null };
    const folders = isSource(file) || /\.(vue|svelte)$/.test(file) ? globbedFolders(file, sourceOf(file)) : "";
    if (!isSource(file)) return { code: code + loading(file, "data") + folders, map: null };
    if (request.plain) return { code: instrumentWhole(file, code) + folders, map: null };

    const map = context.getCombinedSourcemap();
    const output = cached(`${context.environment?.name} ${id}`, [code, map.mappings], () => rewrite(file, code, map, context));
    return { ...output, code: output.code + folders };
  };

  /** @type {(file: string, code: string, map: ReturnType<PluginContext["getCombinedSourcemap"]>, context: PluginContext) => Output} */
  function rewrite(file, code, map, context) {
    const mappings = maps.decode(map, file);
    const program = mappings && parse(context, code);
    if (!program) return { code: instrumentWhole(file, code), map: null };
    const result = instrument(file, code, program, mappings);
    return { code: result.code, map: { version: 3, sources: [file], names: [], mappings: maps.encode(result.moved) } };
  }
}

/**
 * The runner reports a syntax error better than we would.
 * @type {(context: PluginContext, code: string) => import("./syntax.cjs").Node | undefined}
 */
function parse(context, code) {
  try {
    return context.parse(code);
  } catch {
    return undefined;
  }
}

/** @type {(file: string, kind: import("./work.cjs").FactKind) => string} */
function loading(file, kind) {
  return `\n;globalThis.__lanehand?.loaded(${JSON.stringify(file)},"${kind}");`;
}

/**
 * A module as it was written, which not every plugin's source map keeps. One that a plugin makes up has no file.
 * @type {(file: string) => string}
 */
function sourceOf(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/**
 * Vite expands `import.meta.glob` while building, so no test is seen to list the folder.
 * @type {(file: string, source: string) => string}
 */
function globbedFolders(file, source) {
  let code = "";
  for (const [, list] of source.matchAll(/import\.meta\.glob\b[^(]*\(\s*(\[[^\]]*\]|[^,)]*)/g)) {
    for (const [, fixed, rest] of list.matchAll(/["'`]((?:[^"'`*?{[(!]*\/)?)([^"'`]*)["'`]/g)) {
      if (rest.startsWith("!")) continue;
      const relative = fixed.startsWith(".");
      code += loading(
        relative ? path.resolve(path.dirname(file), fixed) : process.cwd(),
        relative && !rest.includes("/") ? "reads" : "trees",
      );
    }
  }
  return code;
}

module.exports = { transformer };
