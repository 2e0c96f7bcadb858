// Has a runner wait for its run. As a spare, it loads its own packages meanwhile.
"use strict";

const { existsSync, renameSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { watchScripts } = require("./scripts.cjs");
const { readWholeRequest, request, requestFile } = require("./session.cjs");

/** @param {() => unknown} preload It must read nothing of the project. */
async function awaitRun(preload) {
  const folder = path.dirname(requestFile);
  if (existsSync(path.join(folder, "spare"))) {
    await preload();
    writeFileSync(path.join(folder, "loaded"), JSON.stringify(loaded()));
    renameSync(path.join(folder, "loaded"), path.join(folder, "loaded.json"));
    await new Promise((resolve) => process.stdin.on("end", resolve).resume());
  }
  readWholeRequest();
}

/** The scripts that have been loaded, and the folders in which another package could take their place. */
function loaded() {
  const paths = new Set([process.execPath, path.join(request.runner, "package.json")]);
  watchScripts((file) => paths.add(file), path.isAbsolute)();
  for (const start of [process.cwd(), request.runner]) {
    for (let folder = start; folder !== path.dirname(folder); folder = path.dirname(folder))
      paths.add(path.join(folder, "node_modules"));
  }
  return [...paths];
}

module.exports = { awaitRun };
