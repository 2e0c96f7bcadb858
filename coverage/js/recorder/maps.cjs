// Reads and writes the source maps of transformed modules, with the codec that the runner ships.
"use strict";

const path = require("node:path");
const { resolveFromRunner } = require("./session.cjs");

/** @typedef {import("./instrument.cjs").Mappings} Mappings */
/** @typedef {{ sources?: (string | null)[], mappings: string }} SourceMap */

/** @param {...string} chain The packages through which the runner depends on the codec. */
function sourceMaps(...chain) {
  /** @type {{ decode: (text: string) => Mappings, encode: (mappings: Mappings) => string }} */
  const { decode, encode } = require(resolveFromRunner(...chain, "@jridgewell/sourcemap-codec"));
  return {
    encode,
    /**
     * Decodes a map, unless it is empty or leads elsewhere, as that of a built file does.
     * @type {(map: SourceMap, file: string) => Mappings | undefined}
     */
    decode({ sources, mappings }, file) {
      const own = sources?.length === 1 && path.basename(sources[0] ?? "") === path.basename(file);
      return own && /[^;]/.test(mappings) ? decode(mappings) : undefined;
    },
  };
}

module.exports = { sourceMaps };
