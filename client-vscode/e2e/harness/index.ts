import { test as base } from "vitest";
import { Editor } from "./editor";
import { type Host, startHost } from "./host";
import { Project } from "./project";

export { expect } from "vitest";
export { retry } from "./editor";
export { Editor, Project };

/**
 * A test in real VS Code. Fill `project`, then `await editor.open()`.
 * A failure leaves a screenshot and the daemon's log in the folder that it names.
 */
export const test = base.extend<{ host: Host; project: Project; editor: Editor }>({
  host: [
    // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const host = await startHost();
      await use(host);
      await host.stop();
    },
    { scope: "worker" },
  ],

  project: async ({ host }, use) => {
    const project = await Project.create(host);
    await use(project);
    await project.stop();
  },

  editor: async ({ host, project, task }, use) => {
    const editor = new Editor(await host.browser.newPage(), host, project);
    await use(editor);
    if (task.result?.state === "fail") console.error(`What the failure looked like: ${await editor.keepEvidence(task.name)}`);
    await editor.close();
  },
});
