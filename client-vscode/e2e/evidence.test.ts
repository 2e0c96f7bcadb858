import { rm } from "node:fs/promises";
import path from "node:path";
import { type Editor, expect, test } from "./harness";

const prices = `package shop

func Tax(cents int) int {
	return cents / 5
}

func Refund(cents int) int {
	return -cents
}
`;

/** The test waits for as long as a file exists, so that a result stays out of date until it has been seen. */
const pricesTest = (hold: string) => `package shop

import (
	"os"
	"testing"
	"time"
)

func held() bool {
	_, err := os.Stat(${JSON.stringify(hold)})
	return err == nil
}

func TestTax(t *testing.T) {
	for held() {
		time.Sleep(20 * time.Millisecond)
	}
	if got := Tax(100); got != 20 {
		t.Errorf("got %d", got)
	}
}
`;

const script = `
on Another agent was given this task
  say prices.go:8: A refund of under 30 cents now costs money.
on No passing test runs
  hang
on now costs money
  mcp task_report {"summary": "That is meant."}
on Raise the tax
  run sed -i 's|/ 5|/ 4|; s/-cents/-cents + 30/; s/!= 20/!= 25/' prices.go prices_test.go
  mcp task_report {"summary": "Raised the tax, and kept a fee from refunds."}
on Look around
  mcp task_report {"summary": "All is well."}
`;

/** Waits for a result in the review's tree and in the status bar, by its icon and its words. */
async function seeResult(editor: Editor, icon: string, text: RegExp): Promise<void> {
  const item = editor.page.locator('[id="lanehand.lanehand.tests"]', { hasText: text });
  await item.locator(`.codicon-${icon}`).waitFor();
  await editor
    .row(/^Tests: /)
    .filter({ hasText: text })
    .locator(`.codicon-${icon}`)
    .waitFor();
}

test("a review marks its untested hunk, and its result follows a reject", async ({ project, editor }) => {
  const { page } = editor;
  const hold = path.join(project.dir, ".git/hold");
  await project.commit({
    "go.mod": "module shop\n\ngo 1.22\n",
    "prices.go": prices,
    "prices_test.go": pricesTest(hold),
  });
  await project.useScriptedAgent(script, '[tasks]\nreviewer = "scripted"\n');
  await project.lanehand("task", "add", "--queue", "main", "Raise the tax");
  await project.lanehand("task", "add", "--queue", "other", "Look around");
  await project.lanehand("task", "wait", "T1", "T2");
  await editor.open();
  await editor.status.getByText("2 to review").click();
  await editor
    .row(/^1 passed/)
    .locator(".codicon-pass")
    .waitFor();
  await editor.row(/^prices\.go/).click();

  await seeResult(editor, "pass", /1 passed/);
  await editor.lens(/Tested by TestTax/).waitFor();
  await editor.lens(/1 untested line/).waitFor();
  const marks = page.locator(".editor.modified .glyph-margin-widgets [class*=TextEditorDecorationType]");
  await expect.poll(() => marks.count()).toBe(1);
  await page.locator(".review-comment", { hasText: /scripted.*second agent.*now costs money/s }).waitFor();
  await editor.command("Lanehand: Next Untested Hunk");
  await page.getByText("Ln 8, Col 1").waitFor();
  await editor.row("1 untested line").hover();
  await editor.screenshot("evidence passed");

  await project.write({ [hold]: "" });
  await editor.lensButton("Reject").first().click();
  await seeResult(editor, "history", /out of date/i);
  await expect.poll(() => marks.count()).toBe(0);
  await expect.poll(() => editor.lens(/tested/i).count()).toBe(0);
  await editor.screenshot("evidence out of date");

  await rm(hold);
  await seeResult(editor, "error", /1 failed/);
  await editor.lens(/1 untested line/).waitFor();
  await editor.screenshot("evidence failed");

  await project.write({ [hold]: "" });
  await editor.command("Lanehand: Run Tests");
  const running = editor.notification("Running the review's tests");
  await running.waitFor();
  await rm(hold);
  await running.waitFor({ state: "hidden" });
  await seeResult(editor, "error", /1 failed/);

  await editor.status.getByText("2 to review").click();
  await editor
    .row(/^[^T]*1 failed/)
    .locator(".codicon-error")
    .waitFor();

  // A task that changed nothing has no diff to open.
  await editor.hoverAction(editor.row("T2 Look around"), "Review Task");
  const offer = editor.notification("T2 has no changes to review");
  await offer.waitFor();
  await editor.screenshot("evidence tasks");
  await offer.getByRole("button", { name: "Dismiss" }).click();
  await editor.status.getByText("1 to review").waitFor();

  await editor.command("Lanehand: Ask the Agent to Cover Untested Lines");
  await editor.webview.getByText("No passing test runs these new lines").first().waitFor();
});
