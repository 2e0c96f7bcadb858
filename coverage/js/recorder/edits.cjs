// Insertions into a module's code. None adds a line, and all can be taken out again.
"use strict";

/** @typedef {import("./syntax.cjs").Site} Site */
/** @typedef {{ offset: number, rank: number, text: string }} Insertion */

const opening = "/*<lh*/";
const closing = "/*lh>*/";
const inserted = /\/\*<lh\*\/.*?\/\*lh>\*\//g;

class Edits {
  /** @type {Insertion[]} */
  #insertions = [];
  /** @type {Map<Site, Set<string>>} */
  #leads = new Map();

  /**
   * Evaluates an expression just before a statement or an arrow's body.
   * @param {Site} host
   * @param {string} expression
   */
  lead(host, expression) {
    this.#leads.set(host, (this.#leads.get(host) ?? new Set()).add(expression));
  }

  /**
   * @param {{ start: number, end: number }} span
   * @param {number} depth Decides what is outside when insertions meet.
   * @param {string} before
   * @param {string} after
   */
  around({ start, end }, depth, before, after) {
    if (before) this.#insertions.push({ offset: start, rank: depth, text: opening + before + closing });
    if (after) this.#insertions.push({ offset: end, rank: -depth - 1, text: opening + after + closing });
  }

  /**
   * Puts statements at the start and end of a function's block, after its directives.
   * @param {Site} fn
   * @param {string} before
   * @param {string} after
   * @param {number} [depth] Less than 1 puts them round the function's own probe.
   */
  inside(fn, before, after, depth = 1) {
    const { body, end } = fn.node.body;
    const first = body.find((/** @type {{ directive?: string }} */ statement) => !statement.directive);
    this.around({ start: first?.start ?? end - 1, end: end - 1 }, fn.depth + depth, `;${before}`, after);
  }

  /**
   * @param {string} code
   * @returns {{ code: string, insertions: Insertion[] }} The insertions are in order.
   */
  apply(code) {
    for (const [host, leads] of this.#leads) {
      const list = [...leads].join();
      if (host.slot === "concise") this.around(host.node, host.depth, `(${list},`, ")");
      else if (host.slot === "bare") this.around(host.node, host.depth, `{${list};`, "}");
      else this.around({ start: startOf(host.node), end: 0 }, host.depth, `;${list};`, "");
    }
    const insertions = this.#insertions.sort((a, b) => a.offset - b.offset || a.rank - b.rank);
    let result = "";
    let done = 0;
    for (const { offset, text } of insertions) {
      result += code.slice(done, offset) + text;
      done = offset;
    }
    return { code: result + code.slice(done), insertions };
  }
}

/**
 * Some parsers start a decorated class after its decorators.
 * @type {(node: import("./syntax.cjs").Node) => number}
 */
function startOf(node) {
  return Math.min(node.start, (node.declaration ?? node).decorators?.[0]?.start ?? node.start);
}

/**
 * A function's text as it was before the insertions.
 * @type {(text: string) => string}
 */
function withoutInsertions(text) {
  return text.includes(opening) ? text.replace(inserted, "") : text;
}

module.exports = { Edits, withoutInsertions };
