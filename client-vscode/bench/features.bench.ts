import { type Editor, expect, test } from "../e2e/harness";
import { report, timeClick } from "./figures";
import { fill } from "./workload";

const windows = 9;
const rows = ".part.sidebar .monaco-list-row";

test.for([1, 10])("each feature at %i times the usual size", async (scale, { project, editor }) => {
  await fill(project, scale);
  const times: [string, number][] = [];
  for (let i = 0; i < windows; i++) {
    await project.lanehand("run", "Edit");
    await editor.open();
    for await (const time of useEach(editor)) times.push(time);
  }
  expect(await project.git("rev-list", "--count", "HEAD")).toBe(`${windows + 1}\n`);
  report(scale, times);
});

async function* useEach(editor: Editor): AsyncGenerator<[string, number]> {
  const { page } = editor;
  await editor.command("Developer: Show Running Extensions");
  const activation = page
    .locator(".runtime-extensions-editor .monaco-list-row", { hasText: "lanehand" })
    .locator(".activation-time");
  yield [
    "activation, as VS Code reports it (target: under 100 ms)",
    Number(/(\d+)ms/.exec(await activation.first().innerText())?.[1]),
  ];
  await editor.command("View: Close All Editors");
  // What VS Code itself does after a start would be counted otherwise.
  await page.waitForTimeout(5000);
  yield ["show the tasks", await timeClick(editor.activity("Lanehand Tasks"), rows, "Goal 0")];
  yield ["show the tests", await timeClick(editor.activity("Testing"), rows, "p0")];
  yield ["open the review", await timeClick(editor.status.getByText("1 to review"), ".editor.modified .view-line", "changed")];
  yield ["reject a hunk", await timeClick(editor.lensButton(/Reject$/).first(), ".view-line span", "rejected")];
  yield ["commit", await timeClick(page.locator(".statusbar").getByText(/Commit \d+ hunks/), ".notification-toast", "Committed")];
  await editor.command("View: Show Explorer");
}
