import type { Locator } from "playwright-core";
import type { Editor } from "./editor";

export function pane({ page }: Editor, name: string): Locator {
  return page.locator(".part.sidebar .pane", {
    has: page.locator(".pane-header h3.title", { hasText: new RegExp(`^${name}$`) }),
  });
}

export function row(editor: Editor, section: string, text: string | RegExp): Locator {
  return pane(editor, section).locator(".monaco-list-row", { hasText: text });
}

export async function openPanel(editor: Editor): Promise<void> {
  await editor.open();
  await editor.activity("Lanehand Tasks").click();
}
