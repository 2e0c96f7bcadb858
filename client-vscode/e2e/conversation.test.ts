import { expect, test } from "./harness";
import { openConversation, webviewWith } from "./webviews";

const script = String.raw`
on fix the greeting
  log-prompt prompts
  think The name is never used.
  todos ">Read the code" "Run the checks" "Report"
  read greet.txt
  run seq 1 5000
  todos "+Read the code" ">Run the checks" "Report"
  say "See **greet.txt:2**. <b>plain</b> [run](command:workbench.action.terminal.new) ![logo](http://127.0.0.1/logo.png)"
  wait go-on
  todos "+Read the code" "+Run the checks" ">Report"
  say After the reload.
  hang
`;

test("a turn shows its cards, details and todos, and carries on through a reload", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "greet.txt": "hello\nworld\n", ".gitignore": "go-on\nprompts\n" });
  await project.useScriptedAgent(script);
  let view = await openConversation(editor);

  // The first prompt, with a file attached from the keyboard, creates the session.
  await view.getByLabel("Prompt", { exact: true }).pressSequentially("fix the greeting @gree");
  await expect.poll(() => view.getByRole("option").allInnerTexts()).toEqual([expect.stringContaining("greet.txt")]);
  await page.keyboard.press("Enter");
  await view.getByLabel("Remove greet.txt").waitFor();
  await page.keyboard.press("Enter");

  const message = view.getByRole("article", { name: "Agent" }).filter({ hasText: "<b>plain</b> run Image: logo" });
  await expect.poll(() => message.getByRole("link").allInnerTexts()).toEqual(["greet.txt:2", "Image: logo"]);
  expect(await message.locator("b, img, [href]").count()).toBe(0);
  expect(await view.locator(".card").allTextContents()).toEqual([
    expect.stringMatching(/greet\.txt.*Done/),
    expect.stringMatching(/Done.*command: seq 1 5000/),
  ]);
  expect(await view.locator(".todos summary").innerText()).toMatch(/Run the checks\s+1 of 3/);
  expect(await view.getByLabel("Usage").textContent()).toBe("");

  await view.getByLabel("Prompt", { exact: true }).fill("a follow-up");
  await view.getByLabel("Prompt", { exact: true }).press("Enter");
  await view.getByLabel("Follow-ups").getByText("a follow-up").waitFor();
  await view.getByLabel("Prompt", { exact: true }).fill("half a thought");

  // The output is longer than an entry holds, so its last line proves that the panel read all of it.
  await view.locator(".card", { hasText: "seq 1 5000" }).click();
  const detail = await webviewWith(editor, ".detail");
  await detail.getByRole("region", { name: "Output" }).getByText("4999 5000").waitFor();
  await editor.screenshot("conversation detail");
  await message.getByRole("link", { name: "greet.txt:2" }).click();
  await page.locator('[id="status.editor.selection"]', { hasText: "Ln 2" }).waitFor();

  await editor.reload();
  view = await webviewWith(editor, ".conversation");
  await view.getByText("<b>plain</b>").waitFor();
  expect(await view.getByLabel("Prompt", { exact: true }).inputValue()).toBe("half a thought");
  await project.write({ "go-on": "" });
  await view.getByRole("feed").getByText("After the reload.").waitFor();
  expect(await view.locator(".card").count()).toBe(2);

  await view.getByRole("button", { name: "Stop" }).click();
  await view.locator(".todos summary", { hasText: "Stalled: Report" }).waitFor();
  await expect.poll(() => view.getByLabel("Prompt", { exact: true }).inputValue()).toBe("half a thought\n\na follow-up");
  await view.getByLabel("Usage").getByText("Usage unknown").waitFor();
  expect((await project.read("prompts")).match(/fix the greeting/g)).toHaveLength(1);
  await editor.screenshot("conversation");
});
