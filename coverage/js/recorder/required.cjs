// Instruments CommonJS files that a vitest test loads with `require`, which bypasses Vite.
"use strict";

const { createHash } = require("node:crypto");
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { intercept } = require("./files.cjs");
const { isOwn, newKey, request, resolveFromRunner } = require("./session.cjs");

function instrumentRequired() {
  /** `sawModule` says that Node may have loaded further files as ECMAScript modules. */
  const state = { sawModule: false };
  intercept(Module.prototype, "_compile", (args) => {
    const [code, file] = args;
    if (!isOwn(file)) return;
    if (/\b(import|export)\b/.test(code)) state.sawModule = true;
    args[0] = cached(`${__dirname}\0${file}\0${code}`, () => rewrite(file, code));
  });
  return state;
}

/** @type {(file: string, code: string) => string} */
function rewrite(file, code) {
  const { instrument, instrumentWhole } = require("./instrument.cjs");
  try {
    // Another hook may have compiled the file, and moved its lines.
    return code === readFileSync(file, "utf8") ? instrument(file, code, parser()(code)).code : instrumentWhole(file, code);
  } catch {
    return instrumentWhole(file, code);
  }
}

/** @returns {(code: string) => import("./syntax.cjs").Node} */
function parser() {
  const bundler = "rolldown" in require(resolveFromRunner("vite/package.json")).dependencies ? "rolldown" : "rollup";
  return require(resolveFromRunner("vite", `${bundler}/parseAst`)).parseAst;
}

/**
 * Each test file has a process of its own, and loading the parser in each would cost more than the tests.
 * @type {(key: string, make: () => string) => string}
 */
function cached(key, make) {
  const file = path.join(request.cache, createHash("sha256").update(key).digest("hex"));
  try {
    return readFileSync(file, "utf8");
  } catch {
    const content = make();
    const draft = `${file}.${newKey()}`;
    mkdirSync(request.cache, { recursive: true });
    writeFileSync(draft, content);
    renameSync(draft, file);
    return content;
  }
}

module.exports = { instrumentRequired };
