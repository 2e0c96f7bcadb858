import type { FrameLocator } from "playwright-core";
import { type Editor, retry } from "./harness";

/** The page that has this element, among several webviews. */
export async function webviewWith({ page }: Editor, selector: string): Promise<FrameLocator> {
  const inside = (name: string) => page.frameLocator(`iframe.webview[name="${name}"]`).frameLocator("#active-frame");
  let found = "";
  await retry(async () => {
    const names = await page
      .locator("iframe.webview")
      .evaluateAll((frames) => frames.map((frame) => frame.getAttribute("name") ?? ""));
    const looks = names.map((name) =>
      inside(name)
        .locator(selector)
        .waitFor({ timeout: 500 })
        .then(() => name),
    );
    found = await Promise.any([
      ...looks,
      page.waitForTimeout(500).then(() => Promise.reject(new Error(`No webview has ${selector}.`))),
    ]);
  }, 180);
  return inside(found);
}

/** Opens the project, and brings the conversation into view. */
export async function openConversation(editor: Editor): Promise<FrameLocator> {
  await editor.open();
  await editor.command("Lanehand: Focus on Conversation View");
  return webviewWith(editor, ".conversation");
}
