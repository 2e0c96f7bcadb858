import type { FrameLocator } from "playwright-core";
import { vi } from "vitest";
import type { Editor } from "./harness";

/** The page that has this element, among several webviews. */
export async function webviewWith({ page }: Editor, selector: string): Promise<FrameLocator> {
  const inside = (name: string) => page.frameLocator(`iframe.webview[name="${name}"]`).frameLocator("#active-frame");
  const find = async () => {
    const frames = page.locator("iframe.webview.ready");
    for (const name of await frames.evaluateAll((all) => all.map((frame) => frame.getAttribute("name") ?? ""))) {
      if ((await inside(name).locator(selector).count()) > 0) return inside(name);
    }
    throw new Error(`No webview has ${selector}.`);
  };
  return vi.waitFor(find, { timeout: 180_000, interval: 250 });
}

/** Opens the project, and brings the conversation into view. */
export async function openConversation(editor: Editor): Promise<FrameLocator> {
  await editor.open();
  await editor.command("Lanehand: Focus on Conversation View");
  return webviewWith(editor, ".conversation");
}
