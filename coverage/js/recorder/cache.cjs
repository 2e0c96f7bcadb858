// Keeps instrumented modules between processes and runs, since parsing costs more than most tests do.
"use strict";

const { createHash } = require("node:crypto");
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { newKey, request } = require("./session.cjs");

/**
 * @template T
 * @param {string} slot Each slot holds one value, so that the cache grows no larger than the project.
 * @param {string[]} inputs All that the value depends on.
 * @param {() => T} make
 * @returns {T}
 */
function cached(slot, inputs, make) {
  const file = path.join(request.cache, digest([slot]));
  const key = digest([__dirname, ...inputs]);
  try {
    const entry = JSON.parse(readFileSync(file, "utf8"));
    if (entry.key === key) return entry.value;
  } catch {
    // It is missing or damaged, and is made again.
  }
  const value = make();
  const draft = `${file}.${newKey()}`;
  mkdirSync(request.cache, { recursive: true });
  writeFileSync(draft, JSON.stringify({ key, value }));
  renameSync(draft, file);
  return value;
}

/** @type {(parts: string[]) => string} */
function digest(parts) {
  return parts.reduce((hash, part) => hash.update(part).update("\0"), createHash("sha1")).digest("hex");
}

module.exports = { cached, digest };
