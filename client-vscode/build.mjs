import { rm } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, logLevel: "warning", absWorkingDir: import.meta.dirname };

await rm(new URL("out", import.meta.url), { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/extension.ts"],
    outfile: "out/extension.js",
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({
    ...shared,
    entryPoints: { conversation: "src/conversation/webview/main.tsx", settings: "src/settings/webview/main.tsx" },
    outdir: "out",
    target: "es2022",
    loader: { ".ttf": "file" },
    assetNames: "[name]",
  }),
]);
