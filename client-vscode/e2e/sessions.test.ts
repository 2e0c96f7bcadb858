import { expect, test } from "./harness";

test("settings are trusted, a session asks out of view, and is renamed, closed and resumed", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "notes.txt": "one\n", ".lanehand/config.toml": '[permissions]\ncommands = ["make *"]\n' });
  await project.useScriptedAgent("on\n  ask touch asked.txt\n  say Done.\n");
  await editor.open();

  await editor.notification("trust").getByRole("button", { name: "Review Settings" }).click();
  const dialog = page.locator(".monaco-dialog-box");
  expect(await dialog.innerText()).toContain("make *");
  await editor.screenshot("trust");
  await dialog.getByRole("button", { name: "Trust", exact: true }).click();

  // A terminal's session shows here too, and its question comes as a notification.
  const turn = project.lanehand("run", "Make the file");
  const question = editor.notification("touch asked.txt");
  await question.waitFor();
  await expect.poll(() => editor.status.innerText()).toContain("1 waiting for you");
  await editor.screenshot("question");
  await question
    .getByRole("button", { name: /^Allow/ })
    .first()
    .click();
  expect(await turn).toContain("Done.");

  await editor.command("Lanehand: Resume an Earlier Session…");
  await editor.pick("Make the file");
  await editor.webview.getByText("Done.").waitFor();
  await editor.command("Lanehand: Rename Session…");
  await editor.enter("Rename Session", "Scratch work");
  await editor.row("Scratch work").first().waitFor();
  await editor.screenshot("sessions");
  await editor.command("Lanehand: Close Session");
  await page.locator(".welcome-view").getByRole("button", { name: "New Session" }).waitFor();

  await editor.command("Lanehand: Resume an Earlier Session…");
  await editor.pick("Scratch work");
  await editor.webview.getByText("Done.").waitFor();
});
