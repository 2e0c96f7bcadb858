// A piece of work, such as a test or a suite's set-up, and what it touched.
"use strict";

const { emit, newKey } = require("./session.cjs");

/** @typedef {{ module: { file: string, lines: (index: number) => string, hit: Uint8Array }, index: number }} Probe */
/** @typedef {"reads" | "probes" | "writes" | "trees" | "variables" | "leans" | "whole" | "typed" | "data"} FactKind */
/** @typedef {Probe | `${FactKind}:${string}`} Item */

class Work {
  key = newKey();
  /** @type {Set<Item>} */
  items = new Set();
  /** @type {Set<Work>} */
  leans = new Set();
  #published = -1;

  /** The trace in the form that trace.go reads. What it leans on is published first. */
  trace() {
    /** @type {Record<string, string>} */
    const hits = {};
    /** @type {Partial<Record<string, string[]>>} */
    const facts = { leans: Array.from(this.leans, (work) => work.key) };
    for (const item of this.items) {
      if (typeof item === "string") (facts[item.slice(0, item.indexOf(":"))] ??= []).push(item.slice(item.indexOf(":") + 1));
      else hits[item.module.file] = `${hits[item.module.file] ?? ""},${item.module.lines(item.index)}`;
    }
    Work.publish(this.leans);
    return { ...facts, hits };
  }

  /**
   * Reports work that others lean on, unless it has not grown since the last time. A chain of tests can be thousands
   * long, hence no recursion.
   * @param {Iterable<Work>} works
   */
  static publish(works) {
    for (const work of works) if (work.#published !== work.items.size + work.leans.size) Work.#queue.add(work);
    if (Work.#publishing) return;
    Work.#publishing = true;
    for (const work of Work.#queue) {
      work.#published = work.items.size + work.leans.size;
      emit({ shared: work.key, trace: work.trace() });
    }
    Work.#queue.clear();
    Work.#publishing = false;
  }

  /** @type {Set<Work>} */
  static #queue = new Set();
  static #publishing = false;
}

module.exports = { Work };
