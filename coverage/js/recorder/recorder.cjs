// Credits what instrumented modules report to the tests and suites that are running.
"use strict";

const path = require("node:path");
const { withoutInsertions } = require("./edits.cjs");
const { isSource } = require("./session.cjs");
const { Work } = require("./work.cjs");

/** @typedef {import("./work.cjs").Item} Item */
/** @typedef {import("./work.cjs").FactKind} FactKind */

const functionText = Function.prototype.toString;

/** There is one Recorder for each set of loaded modules: it lives as long as their state does. */
class Recorder {
  /** @type {Item[]} What happened since the last flush. A probe is in here once, while its flag is set. */
  log = [];
  /** @type {Work[]} The innermost tests and suites that are running. A new array marks a change. */
  running = [];
  /** Work whose results are kept where we cannot follow them. Every later test leans on it. */
  legacy = new Work();
  /** How many module loads and lazy getters are under way. What they run goes into the legacy. */
  keeping = 0;
  /** @type {WeakMap<object, Work[]>} */
  writers = new WeakMap();
  /** @type {Map<string, Probes>} */
  modules = new Map();
  /** @type {Set<string>} The files that have reported their own loading. */
  followed = new Set();
  /** @type {Map<Work, Work | undefined>} Each open test or suite, with its suite. */
  #open = new Map();
  /** @type {Work | undefined} */
  #inherited;

  /**
   * Makes the recorder known to the modules of a realm, whose functions keep their own text.
   * @param {typeof globalThis} realm
   */
  install(realm) {
    Object.defineProperty(realm, "__lanehand", { value: this, configurable: true });
    const prototype = realm.Function.prototype;
    const native = prototype.toString;
    /** @type {() => string} */
    const toString = new Proxy(native, {
      apply: (_, fn) => withoutInsertions(Reflect.apply(native, fn === toString ? native : fn, [])),
    });
    prototype.toString = toString;
  }

  /**
   * Starts a test or suite; without a suite, a file.
   * @param {Work} [suite]
   */
  begin(suite) {
    this.flush();
    const work = new Work();
    if (this.legacy.items.size + this.legacy.leans.size > 0) {
      if (this.#inherited) this.legacy.leans.add(this.#inherited);
      this.#inherited = this.legacy;
      this.legacy = new Work();
    }
    for (const before of [suite, this.#inherited]) if (before) work.leans.add(before);
    this.#open.set(work, suite);
    this.#settle();
    return work;
  }

  /** @param {Work} work */
  end(work) {
    this.flush();
    // Modules that stay loaded for the next file do not run again.
    if (!this.#open.get(work)) this.legacy.leans.add(work);
    this.#open.delete(work);
    this.#settle();
    // A module that throws while loading never says that it is done.
    this.keeping = 0;
  }

  #settle() {
    const suites = new Set(this.#open.values());
    this.running = [...this.#open.keys()].filter((work) => !suites.has(work));
  }

  flush() {
    const works = this.keeping > 0 || this.running.length === 0 ? [...this.running, this.legacy] : this.running;
    for (const item of this.log) {
      if (typeof item !== "string") item.module.hit[item.index] = 0;
      for (const work of works) work.items.add(item);
    }
    this.log = [];
  }

  /** @type {(kind: FactKind, value: string) => void} */
  note = (kind, value) => {
    // A loop of reads must not grow the log without end.
    if (this.log.push(`${kind}:${value}`) > 100_000) this.flush();
  };

  /** @param {Work[] | undefined} writers */
  lean(writers) {
    if (!writers || writers === this.running) return;
    for (const work of this.running) for (const writer of writers) if (writer !== work) work.leans.add(writer);
  }

  /** @type {(file: string, name: string, table: string) => Probes} */
  module(file, name, table) {
    this.followed.add(file);
    // A module that is loaded again keeps its probes, since its old functions may still be called.
    const known = this.modules.get(name);
    const probes = known?.table === table ? known : new Probes(this, file, table);
    this.modules.set(name, probes);
    return probes;
  }

  /**
   * Notes a module that has no probes. It is loaded once, and used by whoever asks later.
   * @param {string} file
   * @param {FactKind} kind
   */
  loaded(file, kind = isSource(file) ? "whole" : "data") {
    this.followed.add(file);
    for (const work of [...this.running, this.legacy]) work.items.add(`${kind}:${file}`);
  }
}

/** What the insertions of one module call. */
class Probes {
  /** @type {Set<number>} Entries of functions whose results a package may keep. */
  #kept = new Set();
  /** @type {import("./work.cjs").Probe[]} */
  #probes = [];
  #lines;
  #recorder;

  /** @param {Recorder} recorder @param {string} file @param {string} table */
  constructor(recorder, file, table) {
    this.#recorder = recorder;
    this.#lines = table.split(";");
    this.file = file;
    this.table = table;
    this.hit = new Uint8Array(this.#lines.length);
  }

  /** @param {number} index */
  lines(index) {
    return this.#lines[index];
  }

  /** @param {number} index */
  mark(index) {
    this.hit[index] = 1;
    this.#recorder.log.push((this.#probes[index] ??= { module: this, index }));
    if (this.#kept.size > 0 && this.#kept.has(index)) this.share();
  }

  open() {
    this.#recorder.flush();
    this.#recorder.keeping++;
  }

  close() {
    this.#recorder.flush();
    if (this.#recorder.keeping > 0) this.#recorder.keeping--;
  }

  share() {
    for (const work of this.#recorder.running) this.#recorder.legacy.leans.add(work);
  }

  writer() {
    return this.#recorder.running;
  }

  /** @param {Work[] | undefined} writers */
  read(writers) {
    this.#recorder.lean(writers);
  }

  /** @param {object} object */
  consulted(object) {
    this.#recorder.lean(this.#recorder.writers.get(object));
    return object;
  }

  /** @param {object} object */
  stored(object) {
    const { writers, running } = this.#recorder;
    const last = writers.get(object);
    if (last === running || object === null || (typeof object !== "object" && typeof object !== "function")) return object;
    this.#recorder.lean(last);
    writers.set(object, running);
    return object;
  }

  /** @param {unknown} value */
  kept(value) {
    const entry = typeof value === "function" && /(\$lh[0-9a-f]{8})\((\d+)\)/.exec(Reflect.apply(functionText, value, []));
    const probes = entry && this.#recorder.modules.get(entry[1]);
    if (probes) probes.#kept.add(Number(entry[2]));
    return value;
  }

  /** @param {string} specifier A module that may not exist. */
  seek(specifier) {
    const target = path.resolve(path.dirname(this.file), specifier);
    const endings = path.extname(target) ? [""] : ["", ".js", ".ts", ".jsx", ".tsx", ".json"];
    for (const ending of endings) this.#recorder.note("probes", target + ending);
  }

  /** @param {string} prefix The fixed start of a computed module name. */
  browse(prefix) {
    this.#recorder.note("reads", path.dirname(path.resolve(path.dirname(this.file), `${prefix}_`)));
  }
}

module.exports = { Recorder };
