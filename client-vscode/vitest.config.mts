import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@protocol": fileURLToPath(new URL("../protocol-ext/protocol.gen.ts", import.meta.url)) } },
  test: { include: ["src/**/*.test.{ts,tsx}"], testTimeout: 60_000 },
});
