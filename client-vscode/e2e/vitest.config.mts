import { defineConfig } from "vitest/config";

// One worker without isolation, so that all files share one code-server and one browser.
export default defineConfig({
  test: {
    include: ["e2e/**/*.test.ts"],
    isolate: false,
    maxWorkers: 1,
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 120_000, interval: 250 } },
    // vsce lists every file that it packages.
    onConsoleLog: (_, stream) => stream === "stderr",
    reporters: ["verbose"],
  },
});
