// Lets the stand-ins for `process.env` be cloned as the real one can be. V8 refuses any proxy.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const { isProxy } = require("node:util").types;
const v8 = require("node:v8");
const { MessagePort, Worker } = require("node:worker_threads");

/** @type {WeakSet<object>} */
const standIns = new WeakSet();

/**
 * @template {object} T
 * @param {T} standIn
 * @returns {T}
 */
function cloneable(standIn) {
  standIns.add(standIn);
  return standIn;
}

/**
 * A copy of a value with plain objects for the stand-ins in it, or the value itself if it has none.
 * @type {(value: unknown) => unknown}
 */
function withoutStandIns(value) {
  /** @type {Map<object, object>} */
  const copies = new Map();
  /** @type {(part: any) => unknown} */
  const copy = (part) => {
    if (copies.has(part)) return copies.get(part);
    if (!standIns.has(part) && !isPlain(part)) return part;
    const made = Array.isArray(part) ? new Array(part.length) : {};
    copies.set(part, made);
    for (const key of Object.keys(part)) Reflect.set(made, key, copy(part[key]));
    return made;
  };
  const copied = copy(value);
  return [...copies.keys()].some((part) => standIns.has(part)) ? copied : value;
}

/** @type {(value: unknown) => boolean} */
function isPlain(value) {
  return !isProxy(value) && /^\[object (Object|Array)\]$/.test(Object.prototype.toString.call(value));
}

/**
 * Searching each value would slow every clone, so only one that fails is tried again.
 * @type {(holder: any, key: string) => void}
 */
function retryCloning(holder, key) {
  holder[key] = new Proxy(holder[key], {
    apply(original, self, args) {
      try {
        return Reflect.apply(original, self, args);
      } catch (error) {
        const plain = withoutStandIns(args[0]);
        if (plain === args[0]) throw error;
        return Reflect.apply(original, self, [plain, ...args.slice(1)]);
      }
    },
  });
}

retryCloning(globalThis, "structuredClone");
retryCloning(v8, "serialize");
retryCloning(MessagePort.prototype, "postMessage");
retryCloning(Worker.prototype, "postMessage");
syncBuiltinESMExports();

module.exports = { cloneable, withoutStandIns };
