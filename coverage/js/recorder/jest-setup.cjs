// The first file to run in a test's sandbox. It hands the sandbox to jest-worker.cjs, which runs outside it.
"use strict";

require("node:vm").runInThisContext("globalThis").__lanehandAttach(globalThis);
