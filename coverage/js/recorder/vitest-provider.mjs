// A coverage provider is vitest's way to see each module of each project after its own transforms. Ours writes no report.

/** @type {{ config: { coverage: object } }} */
let vitest;
const nothing = () => undefined;

export default {
  getProvider: () => ({
    name: "lanehand",
    initialize: (/** @type {typeof vitest} */ context) => void (vitest = context),
    resolveOptions: () => vitest.config.coverage,
    onFileTransform: Reflect.get(globalThis, "__lanehandTransform"),
    requiresTransform: () => true,
    clean: nothing,
    onAfterSuiteRun: nothing,
    generateCoverage: nothing,
    reportCoverage: nothing,
  }),
};
