import { rm } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, logLevel: "warning", absWorkingDir: import.meta.dirname };

/** Gives our files one `vscode` between them. Otherwise each copies its several hundred members while the extension activates. */
const oneApi = {
  name: "one-api",
  setup(plugin) {
    plugin.onResolve({ filter: /^vscode$/ }, ({ path, kind, namespace }) =>
      kind === "import-statement" && namespace === "file" ? { path, namespace: "api" } : { path, external: true },
    );
    plugin.onLoad({ filter: /./, namespace: "api" }, () => ({ contents: 'export * from "vscode";' }));
  },
};

await rm(new URL("out", import.meta.url), { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/extension.ts"],
    outfile: "out/extension.js",
    platform: "node",
    target: "node20",
    plugins: [oneApi],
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
