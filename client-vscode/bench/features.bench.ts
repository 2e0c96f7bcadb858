import type { Locator, Page } from "playwright-core";
import { type Editor, expect, type Project, test } from "../e2e/harness";
import { ms, quantile } from "./figures";

const windows = 9;
const rows = ".part.sidebar .monaco-list-row";

// The sizes are those of the server's benchmark `interfaces`.
test.for([1, 10])("each feature at %i times the usual size", async (scale, { project, editor }) => {
  await fill(project, scale);
  const times = new Map<string, number[]>();
  for (let i = 0; i < windows; i++) {
    await project.lanehand("run", "Edit");
    await editor.open();
    for await (const [name, time] of useEach(editor)) times.set(name, [...(times.get(name) ?? []), time]);
  }
  expect(await project.git("rev-list", "--count", "HEAD")).toBe(`${windows + 1}\n`);
  for (const [name, all] of times)
    console.log(`${scale}x ${name}: median ${ms(quantile(all, 0.5))}, worst ${ms(quantile(all, 1))}`);
});

async function fill(project: Project, scale: number): Promise<void> {
  const files: Record<string, string> = { "go.mod": "module work\n\ngo 1.22\n" };
  const lines = (count: number, line: (n: number) => string) =>
    Array.from({ length: count }, (_, n) => line(n)).join("\n") + "\n";
  for (let i = 0; i < 1000 * scale; i++)
    files[`text/${Math.floor(i / (10 * scale))}/${i}.txt`] = lines(200, (n) => `line ${n} of ${i}`);
  for (let i = 0; i < 20 * scale; i++) {
    files[`p${Math.floor(i / 20)}/f${i}_test.go`] =
      `package p\n\nimport "testing"\n\n${lines(10, (n) => `func TestF${i}_${n}(t *testing.T) {}`)}`;
  }
  await project.commit(files);
  await project.useScriptedAgent("on\nrun sed -i '0~40s/$/ changed/' text/0/*\nsay Edited.\n", '[commit]\nmode = "generated"\n');
  for (let i = 0; i < 100 * scale; i++)
    await project.lanehand("task", "add", "--goal", `Goal ${Math.floor(i / 10)}`, `Handle case ${i}`);
  await project.lanehand("test");
}

async function* useEach(editor: Editor): AsyncGenerator<[string, number]> {
  const { page } = editor;
  const icon = (name: string) => page.locator(".activitybar").getByLabel(name).first();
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
  yield ["show the tasks", await timeClick(page, icon("Lanehand Tasks"), rows, "Goal 0")];
  yield ["show the tests", await timeClick(page, icon("Testing"), rows, "p0")];
  yield [
    "open the review",
    await timeClick(page, editor.status.getByText("1 to review"), ".editor.modified .view-line", "changed"),
  ];
  yield ["reject a hunk", await timeClick(page, editor.lensButton(/Reject$/).first(), ".view-line span", "rejected")];
  yield [
    "commit",
    await timeClick(page, page.locator(".statusbar").getByText(/Commit \d+ hunks/), ".notification-toast", "Committed"),
  ];
  await editor.command("View: Show Explorer");
}

/** The time from a click to the first frame in which an element that fits the selector has the text. */
async function timeClick(page: Page, target: Locator, selector: string, text: string): Promise<number> {
  await target.hover();
  const watch = await page.evaluateHandle(
    (wanted) => ({
      took: new Promise<number>((resolve) => {
        const look = (start: number) => {
          const shown = [...document.querySelectorAll(wanted.selector)].some((element) =>
            (element.textContent + getComputedStyle(element, "::after").content).includes(wanted.text),
          );
          if (shown) resolve(performance.now() - start);
          else requestAnimationFrame(() => look(start));
        };
        addEventListener("mousedown", () => look(performance.now()), { once: true, capture: true });
      }),
    }),
    { selector, text },
  );
  await page.mouse.down();
  await page.mouse.up();
  return watch.evaluate(({ took }) => took);
}
