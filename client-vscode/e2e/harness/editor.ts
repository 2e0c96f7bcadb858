import { cp, mkdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import type { FrameLocator, Locator, Page } from "playwright-core";
import type { Host } from "./host";
import type { Project } from "./project";

const evidence = path.join(tmpdir(), "lanehand-screenshots");

/** One VS Code window, with the gestures that tests share. */
export class Editor {
  constructor(
    readonly page: Page,
    private readonly host: Host,
    private readonly project: Project,
  ) {}

  /** Opens the project, or a .code-workspace file, and waits until Lanehand is connected. */
  async open(workspace?: string): Promise<void> {
    // code-server now and then opens a workspace file with none of its folders.
    await retry(async () => {
      await this.page.goto(`${this.host.url}/?${new URLSearchParams(workspace ? { workspace } : { folder: this.project.dir })}`);
      await this.status.waitFor({ timeout: 40_000 });
    }, 3);
  }

  /** The command stores the open tabs first. The browser's own reload loses those of the last few seconds. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.status.waitFor();
  }

  get status(): Locator {
    return this.page.locator('[id="lanehand.lanehand.status"]');
  }

  /** The page inside the one webview that is showing, such as the conversation. */
  get webview(): FrameLocator {
    return this.page.locator("iframe.webview.ready:visible").contentFrame().frameLocator("#active-frame");
  }

  /** An icon of the activity bar, with the badge that may cover it. */
  activity(name: string): Locator {
    return this.page.locator(".activitybar .action-item", { has: this.page.getByLabel(name) }).first();
  }

  /** A row of any tree in the side bar. */
  row(text: string | RegExp): Locator {
    return this.page.locator(".part.sidebar .monaco-list-row", { hasText: text });
  }

  lens(text: string | RegExp): Locator {
    return this.page.locator(".codelens-decoration:visible > :is(a, span)", { hasText: text });
  }

  /** A lens that acts. While VS Code asks for lenses again it shows the old ones as plain text, which ignores a click. */
  lensButton(text: string | RegExp): Locator {
    return this.page.locator(".codelens-decoration:visible > a", { hasText: text });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** Runs a command from the palette, by its full title. */
  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  async openFile(name: string, line = 1): Promise<void> {
    await this.quickOpen(`${name}:${line}`, path.basename(name));
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  /** Picks an item of the quick pick that is showing. */
  async pick(text: string | RegExp): Promise<void> {
    await this.choices.filter({ hasText: text }).first().click();
  }

  /** Fills the input box with that title, and accepts it. */
  async enter(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-widget:visible", { hasText: title }).locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Presses a button of the dialog with that text. */
  async dialog(text: string, button: string): Promise<void> {
    await this.page.locator(".monaco-dialog-box", { hasText: text }).getByRole("button", { name: button, exact: true }).click();
  }

  /** Picks a code action at the cursor. The first Ctrl+. often gives no menu, or one that lacks a slower server's actions. */
  async codeAction(text: string | RegExp): Promise<void> {
    const action = this.page.locator(".action-widget .monaco-list-row", { hasText: text }).first();
    await retry(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
      await action.waitFor({ timeout: 3000 });
    });
    // The menu ignores the pointer until it has moved.
    const box = await action.boundingBox();
    if (box) await this.page.mouse.move(box.x + 40, box.y + box.height / 2, { steps: 3 });
    await action.click();
  }

  /** Clicks a button that shows only while the pointer is over its row or view. */
  async hoverAction(owner: Locator, name: string): Promise<void> {
    await retry(async () => {
      await owner.hover({ timeout: 3000 });
      await this.clickOnce(owner.getByRole("button", { name }));
    });
  }

  /** Picks from a row's context menu, which ignores the pointer at first, and lacks what the row gains after it has opened. */
  async menuAction(owner: Locator, name: string): Promise<void> {
    await retry(async () => {
      if (await this.page.locator(".monaco-menu").first().isVisible()) await this.page.keyboard.press("Escape");
      await owner.click({ button: "right", timeout: 3000 });
      await this.page.getByRole("menuitem", { name }).hover({ timeout: 3000 });
    });
    await this.page.keyboard.press("Enter");
  }

  /** Saves a picture of the window, and returns its path. */
  async screenshot(name: string): Promise<string> {
    await mkdir(evidence, { recursive: true });
    const file = path.join(evidence, `${name.replaceAll(/\W+/g, "-")}.png`);
    await this.page.screenshot({ path: file });
    return file;
  }

  async keepEvidence(name: string): Promise<string> {
    const picture = await this.screenshot(name);
    const { log } = JSON.parse(await this.project.lanehand("daemon", "status", "--json")) as { log?: string };
    if (log) await cp(log, picture.replace(/png$/, "log"));
    await cp(path.join(this.host.home, "code-server/logs"), path.join(evidence, "editor-logs"), { recursive: true });
    return picture;
  }

  /** Leaves the page first: code-server keeps the extension host of a page that just vanishes. */
  async close(): Promise<void> {
    this.page.on("dialog", (dialog) => void dialog.accept());
    await this.page.goto("about:blank");
    await this.page.close();
  }

  private get choices(): Locator {
    return this.page.locator(".quick-input-widget:visible .monaco-list-row");
  }

  /** For a gesture that is retried: a plain click can time out after it has landed, and would land twice. */
  private async clickOnce(target: Locator): Promise<void> {
    await target.hover({ timeout: 5000 });
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  /** Whatever takes the focus meanwhile closes the palette, and a command may not be enabled yet. */
  private async quickOpen(query: string, label: string): Promise<void> {
    await retry(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(query, { timeout: 3000 });
      await this.clickOnce(this.choices.filter({ has: this.page.getByText(label, { exact: true }) }).first());
    });
  }
}

/** Repeats a gesture that VS Code sometimes drops. Give its own waits a short limit. */
export async function retry(gesture: () => Promise<unknown>, tries = 25): Promise<void> {
  for (let left = tries; ; left--) {
    try {
      await gesture();
      return;
    } catch (error) {
      if (left === 1) throw error;
    }
  }
}
