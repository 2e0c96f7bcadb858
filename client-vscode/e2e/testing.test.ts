import { expect, test } from "./harness";

const prices = `package shop

func Tax(cents int) int {
	return cents / 5
}

func Shipping(grams int) int {
	return 300 + grams/10
}

func Refund(cents int) int {
	return -cents
}
`;

const check = (name: string, call: string, want: number) => `
func Test${name}(t *testing.T) {
	if got := ${call}; got != ${want} {
		t.Errorf("got %d, want ${want}", got)
	}
}
`;

test("an edited line makes exactly its tests stale, and only they run", async ({ project, editor }) => {
  const { page } = editor;
  const tests = [check("Tax", "Tax(100)", 20), check("NoTax", "Tax(0)", 0), check("Shipping", "Shipping(100)", 310)];
  await project.commit({
    "go.mod": "module shop\n\ngo 1.22\n",
    "prices.go": prices,
    "prices_test.go": `package shop\n\nimport "testing"\n${tests.join("")}`,
  });
  await project.useScriptedAgent("on\n  mcp test_run {}\n");
  await editor.open();
  const rows = async (pattern: RegExp) => {
    const labels = await Promise.all(
      (await editor.row(/^Test[A-Z]/).all()).map(
        async (row) => `${await row.getAttribute("aria-label")} ${await row.innerText()}`,
      ),
    );
    return labels
      .filter((label) => pattern.test(label))
      .map((label) => /Test(NoTax|Tax|Shipping)/.exec(label)?.[0])
      .sort();
  };

  await editor.command("Testing: Focus on Test Explorer View");
  await editor.row(/prices_test\.go.*3 stale/).click();
  await editor.row("TestShipping").waitFor();

  // An agent's run shows up as it happens.
  await project.lanehand("run", "--mode", "auto", "Run the tests");
  await expect.poll(() => rows(/Passed/)).toEqual(["TestNoTax", "TestShipping", "TestTax"]);
  await expect.poll(() => rows(/stale/)).toEqual([]);

  await editor.openFile("prices.go", 4);
  await editor.command("Lanehand: Which Tests Run This Line?");
  await page.getByText("prices.go:4 is run by 2 tests").waitFor();
  await page.keyboard.press("Escape");

  await page.keyboard.press("End");
  await page.keyboard.insertText(" * 2");
  await page.keyboard.press("Control+s");
  await expect.poll(() => rows(/stale/)).toEqual(["TestNoTax", "TestTax"]);

  await editor.command("Lanehand: Run Stale Tests");
  await expect.poll(() => rows(/Failed/)).toEqual(["TestTax"]);
  await expect.poll(() => rows(/stale/)).toEqual(["TestTax"]);
  await page.locator(".result-summary", { hasText: "1/2" }).waitFor();

  await editor.row(/prices_test\.go.*1 failed/).waitFor();
  await editor.row("TestTax").hover();
  await editor.row("TestTax").getByRole("button", { name: "Fix Test with Agent" }).waitFor();

  await editor.command("Lanehand: Show Test Coverage");
  await page.locator(".coverage-deco-gutter.coverage-deco-hit").first().waitFor();
  await page.locator(".coverage-deco-gutter.coverage-deco-miss").first().waitFor();

  await editor.command("Test: Start Continuous Run");
  await project.write({ "prices.go": prices });
  await editor.command("Testing: Focus on Test Explorer View");
  await expect.poll(() => rows(/Passed/)).toEqual(["TestNoTax", "TestShipping", "TestTax"]);
  await project.write({ "prices.go": prices.replace("300", "400") });
  await expect.poll(() => rows(/Failed/)).toEqual(["TestShipping"]);
});

test("a package that does not compile is red, with the compiler's message", async ({ project, editor }) => {
  const tests = [check("Tax", "Tax(100)", 20), check("Shipping", "Shipping(100)", 310)];
  await project.commit({
    "go.mod": "module shop\n\ngo 1.22\n",
    "prices.go": prices,
    "prices_test.go": `package shop\n\nimport "testing"\n${tests.join("")}`,
  });
  await project.lanehand("test");
  await project.commit({ "prices.go": prices.replace("cents / 5", "cents / rate") });
  await editor.open();
  await editor.command("Testing: Focus on Test Explorer View");
  await editor.row(/prices_test\.go/).click();
  await editor.row("TestShipping").waitFor();

  await editor.command("Test: Run All Tests");
  // This reason comes with the list that follows the run, which has the results from before.
  await editor.row(/prices_test\.go.*failed to build/).waitFor();
  for (const name of ["TestTax", "TestShipping"])
    await expect.poll(() => editor.row(new RegExp(`^${name}`)).getAttribute("aria-label")).toContain("Failed");
  await editor.page.locator(".result-summary", { hasText: "0/" }).waitFor();
  await editor.command("Test Results: Focus on Test Results View");
  await editor.page.getByText("undefined: rate").first().waitFor();
});
