import { defineConfig } from "vitest/config";
import browser from "../e2e/vitest.config.mjs";

export default defineConfig({ test: { ...browser.test, include: ["bench/**/*.bench.ts"], disableConsoleIntercept: true } });
