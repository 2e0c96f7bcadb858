// Instruments CommonJS files that a vitest test loads with `require`, which bypasses Vite.
"use strict";

const { readFileSync } = require("node:fs");
const Module = require("node:module");
const { cached } = require("./cache.cjs");
const { intercept } = require("./files.cjs");
const { isOwn, resolveFromRunner } = require("./session.cjs");

function instrumentRequired() {
  /** `sawModule` says that Node may have loaded further files as ECMAScript modules. */
  const state = { sawModule: false };
  intercept(Module.prototype, "_compile", (args) => {
    const [code, file] = args;
    if (!isOwn(file)) return;
    if (/\b(import|export)\b/.test(code)) state.sawModule = true;
    args[0] = cached(`required ${file}`, [code], () => rewrite(file, code));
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

module.exports = { instrumentRequired };
