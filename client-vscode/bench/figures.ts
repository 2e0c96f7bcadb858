import type { Locator } from "playwright-core";

export function quantile(values: number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))];
}

export function ms(time = NaN): string {
  return `${time.toFixed(0)} ms`;
}

export function report(scale: number, times: [string, number][]): void {
  for (const name of new Set(times.map(([name]) => name))) {
    const all = times.filter(([other]) => other === name).map(([, time]) => time);
    console.log(`${scale}x ${name}: median ${ms(quantile(all, 0.5))}, worst ${ms(quantile(all, 1))}`);
  }
}

/** The time from a click to the first frame in which an element of `shownIn` that fits the selector has the text. */
export async function timeClick(
  target: Locator,
  selector: string,
  text: string,
  shownIn = target.page().locator("body"),
): Promise<number> {
  await target.hover();
  const clicked = await target.evaluateHandle(() => ({
    at: new Promise<number>((resolve) => addEventListener("mousedown", () => resolve(Date.now()), { once: true, capture: true })),
  }));
  const shown = await shownIn.evaluateHandle(
    (root, wanted) => ({
      at: new Promise<number>((resolve) => {
        const hasText = (element: Element) =>
          (element.textContent + getComputedStyle(element, "::after").content).includes(wanted.text);
        const look = () =>
          [...root.querySelectorAll(wanted.selector)].some(hasText) ? resolve(Date.now()) : requestAnimationFrame(look);
        look();
      }),
    }),
    { selector, text },
  );
  await target.page().mouse.down();
  await target.page().mouse.up();
  const took = (await shown.evaluate(({ at }) => at)) - (await clicked.evaluate(({ at }) => at));
  if (took < 0) throw new Error(`"${text}" showed before the click.`);
  return took;
}
