// The test runner class that vitest's workers use: the project's own, or the default, with recording around it.

import { createRequire } from "node:module";
import * as vitest from "vitest";

// Node loads the recorder, so that Vite neither transforms nor mocks it.
/** @type {typeof import("./vitest-worker.cjs")} */
const { withRecording } = createRequire(import.meta.url)("./vitest-worker.cjs");

/** @type {(name: string) => Promise<any>} */
const load = (name) => import(/* @vite-ignore */ name);
const own = process.env.LANEHAND_JS_RUNNER;

// Before vitest 4.1, the class had a module of its own.
export default withRecording(
  own ? (await load(own)).default : (Reflect.get(vitest, "TestRunner") ?? (await load("vitest/runners")).VitestTestRunner),
);
