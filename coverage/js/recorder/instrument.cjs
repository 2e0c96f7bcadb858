// Adds probes to a module after the project's own transforms, and ties each to lines of the original file.
"use strict";

const { digest } = require("./cache.cjs");
const { Edits } = require("./edits.cjs");
const { followState } = require("./state.cjs");
const { calleeName, isFunction, sitesOf } = require("./syntax.cjs");

/** @typedef {import("./syntax.cjs").Node} Node */
/** @typedef {import("./syntax.cjs").Site} Site */
/** @typedef {number[][][]} Mappings A decoded source map: for each line, segments of [column, source, line, column]. */
/** @typedef {{ start: number, end: number, entry: boolean, lines: Set<number> }} Region */

/**
 * @param {string} file
 * @param {string} code
 * @param {Node} program The code, parsed.
 * @param {Mappings} [mappings] From the code to the file; left out when they are the same.
 * @returns {{ code: string, mappings: Mappings, moved: Mappings }} `mappings` leads from the new code to the file, and
 *   `moved` from the new code to the old.
 */
function instrument(file, code, program, mappings) {
  const sites = sitesOf(program);
  const name = probeName(file);
  const edits = new Edits();
  const regions = placeProbes(sites, edits, name);
  const variables = followState(code, sites, edits, name);
  noteLookups(sites, edits, name);

  const lineStarts = [0, ...Array.from(code.matchAll(/\n/g), (match) => match.index + 1)];
  mappings ??= identity(sites, lineStarts);
  creditLines(regions, mappings, lineStarts);
  const table = regions.map(({ lines, entry }) =>
    [...(entry ? [...lines].slice(0, 1).map((line) => -line) : []), ...lines].join(),
  );
  // Line 0 stands for the loading itself.
  table[0] += ",0";
  const edited = edits.apply(code);
  const shifted = shift(mappings, edited.insertions, lineStarts);
  const declarations = variables.length > 0 ? `var ${variables.join()};` : "";
  return { code: `${edited.code}\n;${name}m().close();${declarations}${runtime(file, name, table.join(";"))}`, ...shifted };
}

/**
 * For a module that cannot be followed line by line: loading it uses all of it.
 * @type {(file: string, code: string) => string}
 */
function instrumentWhole(file, code) {
  return `${code}\n;globalThis.__lanehand?.loaded(${JSON.stringify(file)});`;
}

/** @type {(file: string) => string} */
function probeName(file) {
  return `$lh${digest([file]).slice(0, 8)}`;
}

/**
 * The helpers are hoisted, since an import cycle can call a function before its module starts. Outside a test process
 * there is no recorder, and they do nothing.
 * @type {(file: string, name: string, table: string) => string}
 */
function runtime(file, name, table) {
  const register = `globalThis.__lanehand?.module(${JSON.stringify(file)},"${name}","${table}")`;
  const idle = "new globalThis.Proxy({},{get:()=>(x)=>x})";
  return (
    `var ${name}_;function ${name}m(){return ${name}_||(${name}_=${register})||${idle}}` +
    `function ${name}(i){${name}_&&${name}_.hit[i]||${name}m().mark(i)}\n`
  );
}

/**
 * Puts a probe at the start of each stretch of statements that run together.
 * @type {(sites: Site[], edits: Edits, name: string) => Region[]}
 */
function placeProbes(sites, edits, name) {
  /** @type {Region[]} */
  const regions = [];
  /** @type {(start: number, end: number, entry: boolean) => string} */
  const probe = (start, end, entry) => `${name}(${regions.push({ start, end, entry, lines: new Set() }) - 1})`;
  const load = probe(0, Infinity, false);
  /** @type {Set<Site>} Statements that may be left early, or resumed in another test. */
  const leaving = new Set();
  /** @type {Map<Site, Site>} */
  const previous = new Map();

  for (const site of sites) {
    const { node, parent } = site;
    if (site.slot === "listed") {
      const before = previous.get(parent);
      previous.set(parent, site);
      if (!before && parent === sites[0]) edits.lead(site, `${name}m().open(),${load}`);
      else if (before ? leaving.has(before) : !isFunction(parent.parent.node))
        edits.lead(site, probe(node.start, parent.node.end, false));
    } else if (site.slot === "bare") edits.lead(site, probe(node.start, node.end, false));
    else if (site.slot === "concise") edits.lead(site, probe(parent.node.start, parent.node.end, true));
    else if (site.key === "body" && isFunction(parent.node))
      edits.inside(parent, `${probe(parent.node.start, node.end, true)};`, "");

    if (/^(Return|Throw|Break|Continue)Statement$|^(Yield|Await)Expression$/.test(node.type)) {
      for (let up = site; up !== site.scope.site; up = up.parent) leaving.add(up);
    }
  }
  if (!previous.has(sites[0])) edits.around({ start: sites[0].node.end, end: 0 }, 1, `;${name}m().open(),${load};`, "");
  return regions;
}

/**
 * A module that is asked for may be missing today, or replaced by a mock, and so never load.
 * @type {(sites: Site[], edits: Edits, name: string) => void}
 */
function noteLookups(sites, edits, name) {
  for (const { node, host, scope } of sites) {
    if (!host || (node.type !== "ImportExpression" && node.type !== "CallExpression")) continue;
    const callee = node.source ? "import" : calleeName(node);
    if (!/^(import|require|mock|doMock)$/.test(callee)) continue;
    let first = node.source ?? node.arguments[0];
    const whole = typeof first?.value === "string";
    while (first?.type === "BinaryExpression") first = first.left;
    const prefix = first?.quasis?.[0].value.cooked ?? first?.value;
    const plainImport = whole && callee === "require" && !scope.outer && host.depth === 1;
    if (plainImport || typeof prefix !== "string" || !prefix.startsWith(".")) continue;
    edits.lead(host, `${name}m().${whole ? "seek" : "browse"}(${JSON.stringify(prefix)})`);
    if (/mock/i.test(callee)) edits.lead(host, `${name}m().browse(${JSON.stringify(prefix.replace(/[^/]*$/, "__mocks__/"))})`);
  }
}

/** @type {(sites: Site[], lineStarts: number[]) => Mappings} */
function identity(sites, lineStarts) {
  /** @type {Mappings} */
  const mappings = lineStarts.map(() => []);
  let line = 0;
  for (const offset of new Set(Uint32Array.from(sites.slice(1), (site) => site.node.start).sort())) {
    while (lineStarts[line + 1] <= offset) line++;
    mappings[line].push([offset - lineStarts[line], 0, line, offset - lineStarts[line]]);
  }
  return mappings;
}

/**
 * Gives the original line of each mapped token to the innermost region around it.
 * @type {(regions: Region[], mappings: Mappings, lineStarts: number[]) => void}
 */
function creditLines(regions, mappings, lineStarts) {
  const waiting = regions.toSorted((a, b) => a.start - b.start || b.end - a.end);
  /** @type {Region[]} */
  const open = [];
  let next = 0;
  mappings.slice(0, lineStarts.length).forEach((segments, line) => {
    for (const segment of segments) {
      if (segment.length < 4) continue;
      const offset = lineStarts[line] + segment[0];
      while (waiting[next]?.start <= offset) open.push(waiting[next++]);
      while (open[open.length - 1].end <= offset) open.pop();
      open[open.length - 1].lines.add(segment[2] + 1);
    }
  });
}

/**
 * Moves a source map's columns past the insertions, so that stack traces and inline snapshots keep their places.
 * @type {(mappings: Mappings, insertions: import("./edits.cjs").Insertion[], lineStarts: number[]) => { mappings: Mappings, moved: Mappings }}
 */
function shift(mappings, insertions, lineStarts) {
  let next = 0;
  /** @type {Mappings} */
  const moved = [];
  const shifted = mappings.map((segments, line) => {
    while (insertions[next]?.offset < lineStarts[line]) next++;
    let added = 0;
    moved.push([]);
    return segments.map(([column, ...origin]) => {
      while (insertions[next]?.offset <= lineStarts[line] + column) added += insertions[next++].text.length;
      moved[line].push([column + added, 0, line, column]);
      return [column + added, ...origin];
    });
  });
  return { mappings: shifted, moved };
}

module.exports = { instrument, instrumentWhole };
