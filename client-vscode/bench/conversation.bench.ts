import type { FrameLocator } from "playwright-core";
import { type Editor, expect, test } from "../e2e/harness";
import { openConversation } from "../e2e/webviews";
import { ms, quantile } from "./figures";

const openings = 9;
const frames = 300;

/** Four entries: a thought, a message with Markdown, a tool call and a message with code. */
function round(n: number): string {
  const prose = `Step ${n} changes \`notes.txt\`, and **keeps** the rest:\n\n- the parser returns its error\n- the caller reports it`;
  const code = `\`\`\`go\nfunc step${n}(s string) (int, error) {\n\treturn strconv.Atoi(s)\n}\n\`\`\``;
  return `think Planning step ${n}.\nsay ${JSON.stringify(prose)}\nread notes.txt\nsay ${JSON.stringify(code)}\n`;
}

test.for([1000, 10_000])("a conversation of %i entries opens and scrolls", async (entries, { project, editor }) => {
  await project.commit({ "notes.txt": "one\n" });
  await project.useScriptedAgent(
    `on Long\n${Array.from({ length: entries / 4 }, (_, n) => round(n)).join("")}on Short\nsay Brief.\n`,
  );
  await project.lanehand("run", "--json", "Long");
  await project.lanehand("run", "--json", "Short");
  const view = await openConversation(editor);
  await editor.command("Lanehand: Focus on Sessions View");

  const times = [];
  for (let i = 0; i < openings; i++) times.push(await timeOpening(editor, view, entries));
  const gaps = await timeScrolling(view);
  expect(Number(await view.locator("article").last().getAttribute("aria-posinset"))).toBeLessThan(entries - 100);

  console.log(
    `open, from click to paint: first ${ms(times[0])}, median ${ms(quantile(times, 0.5))}, worst ${ms(quantile(times, 1))} (target: under 300 ms)`,
  );
  console.log(
    `scroll at 60 px a frame: median frame ${ms(quantile(gaps, 0.5))}, 95th percentile ${ms(quantile(gaps, 0.95))}, worst ${ms(quantile(gaps, 1))}`,
  );
  console.log(`entries in the page: ${await view.locator("article").count()}`);
});

/** The time from a click on the long session, while the short one shows, to the frame after its last entry is drawn. */
async function timeOpening(editor: Editor, view: FrameLocator, entries: number): Promise<number> {
  await editor.row("Short").click();
  await view.getByRole("feed").getByText("Brief.").waitFor();
  const row = editor.row("Long");
  const clicked = await row.evaluateHandle((element) => ({
    at: new Promise<number>((resolve) => element.addEventListener("mouseup", () => resolve(Date.now()), { once: true })),
  }));
  const painted = await view.locator("body").evaluateHandle(
    (body, last) => ({
      at: new Promise<number>((resolve) => {
        const look = () =>
          body.querySelector(`[aria-posinset="${last}"]`) ? setTimeout(() => resolve(Date.now())) : requestAnimationFrame(look);
        look();
      }),
    }),
    entries + 1,
  );
  await row.click();
  return (await painted.evaluate(({ at }) => at)) - (await clicked.evaluate(({ at }) => at));
}

/** The time between frames while scrolling back through pages that have not been read yet. */
function timeScrolling(view: FrameLocator): Promise<number[]> {
  return view.locator(".viewport").evaluate(async (viewport, count) => {
    const gaps = [];
    let before = await new Promise(requestAnimationFrame);
    while (gaps.length < count) {
      viewport.scrollTop -= 60;
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - before);
      before = now;
    }
    return gaps;
  }, frames);
}
