import { expect, test } from "./harness";

const cart = `package shop

import (
	"fmt"
)

// Item is one line of an order.
type Item struct {
	Name     string
	Cents    int
	Quantity int
}

// Total is the price of all items, in cents.
func Total(items []Item) int {
	total := 0
	for _, item := range items {
		total += item.Cents * item.Count
	}
	return total
}

// Receipt describes an order in one line.
func Receipt(items []Item) string {
	const layout = "%d items, %d cents"
	return fmt.Sprintf(layout, len(items), Total(items))
}
`;

const script = (gate: string) => `
on item.Count undefined
  say \`Item\` has no field \`Count\`; the number of units is in \`Quantity\`.
  edit cart.go "item.Count" "item.Quantity"
  edit cart.go "%d items, %d cents" "Items: %d. Cents: %d."
  wait ${gate}
  say \`Total\` now multiplies by \`Quantity\`. I also reworded the receipt.
on
  say Multiply by the quantity in Total
`;

test("from a gopls error, through Claude Code, to a commit without the rejected hunk", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "go.mod": "module shop\n\ngo 1.22\n", "cart.go": cart, ".vscode/gopls": "" });
  const gate = `${project.dir}/../gate`;
  await project.useRealAgent("claude", ["claude-agent-acp"], script(gate));
  await editor.open();

  // The user's own edit is unsaved: the action saves it, and it stays out of the review and the commit.
  await editor.openFile("cart.go", 7);
  await page.keyboard.press("End");
  await page.keyboard.insertText(" Mine.");
  await page.locator(".squiggly-error").waitFor();
  await page.keyboard.press("F8");
  await editor.codeAction("Fix with agent: item.Count undefined");

  for (const call of [0, 1]) {
    await editor.webview
      .getByRole("button", { name: /^Allow/ })
      .first()
      .click();
    await expect.poll(() => project.read("cart.go")).toContain(["item.Quantity", "Items: %d."][call]);
  }
  // The turn cannot end before the gate opens, so this text has streamed in.
  await editor.webview.getByText("the number of units is in").first().waitFor();
  await editor.status.getByText("1 working").waitFor();
  expect(await project.modelRequests()).toContain("item.Cents * item.Count");
  await project.write({ [gate]: "" });

  await editor.status.getByText("1 to review").click();
  await page.locator(".monaco-diff-editor").waitFor();
  await expect.poll(() => editor.lens("Accept").count()).toBe(2);
  await editor.row(/cart\.go.*\+2 −2/).waitFor();
  await page.mouse.move(900, 800);
  await editor.screenshot("review");

  await editor
    .lensButton(/Reject$/)
    .last()
    .click();
  await editor.lens("Rejected").waitFor();
  await page.locator(".editor-actions").getByRole("button", { name: "Commit Review" }).click();
  await editor.notification("Committed").waitFor();

  const fixed = cart.replace("item.Count", "item.Quantity");
  expect(await project.git("show", "HEAD:cart.go")).toBe(fixed);
  expect(await project.git("log", "-1", "--format=%s")).toBe("Multiply by the quantity in Total\n");
  expect(await project.read("cart.go")).toBe(fixed.replace("an order.", "an order. Mine."));
  await page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
});
