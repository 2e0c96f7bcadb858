// Asks V8 which files it has compiled, for modules that Node loads by itself.
"use strict";

const { fileURLToPath } = require("node:url");
const { isOwn } = require("./session.cjs");

/**
 * Reports the user's scripts: at once those that are loaded, and then each new one until the answer is called.
 * @param {(file: string) => void} found
 * @param {(file: string) => boolean} wanted Chooses other scripts than the user's.
 * @returns {() => void}
 */
function watchScripts(found, wanted = isOwn) {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url } }) => {
    const file = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (wanted(file)) found(file);
  });
  session.post("Debugger.enable");
  session.post("Debugger.setSkipAllPauses", { skip: true });
  return () => session.disconnect();
}

module.exports = { watchScripts };
