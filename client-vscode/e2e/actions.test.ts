import { expect, retry, test } from "./harness";

const allow = '[permissions]\nedit = ["**"]\n';

test("the title bar explains code, and the Testing view fixes a failing test", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({
    "go.mod": "module shop\n\ngo 1.22\n",
    "tax.go": "package shop\n\nfunc Tax(cents int) int {\n\treturn cents / 10\n}\n",
    "tax_test.go": `package shop\n\nimport "testing"\n\nfunc TestTax(t *testing.T) {\n\tif got := Tax(100); got != 20 {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n`,
  });
  await project.useScriptedAgent('on got 10\n  edit tax.go "/ 10" "/ 5"\non cents / 10\n  say It takes a tenth.\n', allow);
  await editor.open();

  await editor.openFile("tax.go", 4);
  await page.locator(".editor-actions").getByRole("button", { name: "Agent Actions" }).click();
  await editor.pick("Explain");
  await editor.webview.getByText("It takes a tenth.").waitFor();

  await editor.command("Testing: Focus on Test Explorer View");
  await editor.row(/tax_test\.go/).click();
  await editor.row("TestTax").click({ button: "right" });
  // A menu ignores the pointer for a moment after it opens.
  await page.getByRole("menuitem", { name: "Fix Test with Agent" }).hover();
  await page.keyboard.press("Enter");
  await editor.webview.getByText("Checked: tax_test.go::TestTax passes.").waitFor();
  expect(await project.read("tax.go")).toContain("cents / 5");
  await editor.screenshot("fix-test");

  // The editor's own PATH has no lanehand.
  await editor.command("Terminal: Create New Terminal");
  const screen = page.locator(".xterm-rows");
  await screen.getByText("$").waitFor();
  await page.locator(".xterm-helper-textarea").pressSequentially("lanehand session list\n");
  await screen.getByText("S2").waitFor();
});

test("an exception in VS Code's own debugger goes to the agent with its stack and locals", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({
    "app.js": 'function nameOf(order) {\n  const key = "buyer";\n  return order[key].name;\n}\nnameOf({});\n',
    ".vscode/launch.json": JSON.stringify({
      configurations: [{ name: "App", type: "node", request: "launch", program: "${workspaceFolder}/app.js" }],
    }),
  });
  await project.useScriptedAgent('on\n  log-prompt prompt.txt\n  edit app.js "].name" "]?.name"\n  say Guarded it.\n', allow);
  await editor.open();

  // The filters for exceptions show only once the debugger has run.
  await editor.command("Debug: Start Debugging");
  await page.locator(".repl").getByText("Process exited with code 1").waitFor();
  const toolbar = page.locator(".debug-toolbar");
  await toolbar.waitFor({ state: "hidden" });
  await editor.command("View: Show Run and Debug");
  // The rows move while the view is laid out, so a click can miss.
  await retry(() => editor.row("Uncaught Exceptions").getByRole("checkbox").check({ timeout: 3000 }));
  // The editor's own call stack shows that its debugger has stopped, which is when our button is due.
  await retry(async () => {
    if (await toolbar.isHidden()) await editor.command("Debug: Start Debugging");
    await page.locator(".debug-call-stack").getByText("Paused on exception").waitFor({ timeout: 15_000 });
  }, 6);

  await toolbar.getByRole("button", { name: "Fix Exception with Agent" }).click();
  await editor.webview.getByText("Guarded it.").waitFor();
  const prompt = await project.read("prompt.txt");
  for (const evidence of ["Cannot read properties of undefined", "nameOf (", "app.js:3", "key = 'buyer'"])
    expect(prompt).toContain(evidence);
  expect(await project.read("app.js")).toContain("?.name");
  await editor.screenshot("fix-exception");
  await editor.command("Debug: Stop");
});
