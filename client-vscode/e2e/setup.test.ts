import { expect, test } from "./harness";

test("the walkthrough signs an agent in, and ends in a ready session", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "notes.txt": "one\n" });
  await project.useScriptedAgent(`need-auth ${project.dir}/signed-in\non\n  say Ready.\n`);
  await editor.open();

  await editor.command("Lanehand: Get Started");
  await page.locator(".getting-started-step").getByRole("button", { name: "Set Up an Agent" }).click();
  await page.getByText("found on this machine").waitFor();
  await editor.screenshot("setup");
  await editor.pick("scripted");
  await page.getByText("Sign In to scripted").waitFor();
  await editor.screenshot("sign in");
  await page.keyboard.press("Enter");

  const composer = editor.webview.getByPlaceholder("scripted");
  await composer.fill("Hello");
  await composer.press("Enter");
  await editor.webview.getByText("Ready.").waitFor();
  await editor.screenshot("ready");
  expect(JSON.parse(await project.lanehand("session", "list", "--json"))).toMatchObject([{ agent: "scripted" }]);
});
