import { expect, test } from "./harness";

const limits = "retries = 1\n\n# Network\nhost = shop\nport = 80\n\n# Waiting\ntimeout = 5\n\n# Logs\nlevel = info\n";

const script = `
on Too long
  run sed -i s/500/30/ limits.ini
  say [C1] Lowered it to **30** seconds.
on Be patient
  run sed -i 's/retries = 1/retries = 3/; s/timeout = 5/timeout = 500/' limits.ini
  run echo scratch > notes.txt
  say Raised the limits.
`;

test("a comment on a hunk brings a second round, which is edited by hand and committed", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "limits.ini": limits });
  await project.useScriptedAgent(script, '[commit]\nmode = "confirm"\n');
  await project.lanehand("run", "Be patient");
  await page.emulateMedia({ colorScheme: "light" });
  await editor.open();
  await editor.status.getByText("1 to review").click();

  // Accepting by key moves on to the next hunk, which gets the comment.
  await editor.lensButton("Accept").first().waitFor();
  await page.keyboard.press("Alt+y");
  await editor.lens("Accepted").waitFor();
  await page.getByText("Ln 8, Col 1").waitFor();
  await page.keyboard.press("Alt+m");
  const thread = page.locator(".review-widget");
  await thread.locator(".monaco-editor.focused").waitFor();
  await page.keyboard.insertText("Too long");
  await thread.getByRole("button", { name: "Add Comment" }).click();
  await thread.getByText("not sent yet").waitFor();
  await editor.hoverAction(editor.row("notes.txt"), "Reject File");
  await editor.row(/notes\.txt.*rejected/).waitFor();

  await page.locator(".statusbar").getByText("Send 1 comment").click();
  await thread.getByText("Lowered it to 30 seconds.").waitFor();
  await editor.lens("New in round 2").waitFor();
  expect(await editor.lens("Accepted").count()).toBe(1);
  await editor.screenshot("second round");

  // The review comes back with the window.
  await editor.reload();
  await editor.lensButton("Accept").first().waitFor();
  await editor.lens("New in round 2").waitFor();
  await page.locator(".editor.modified .view-line", { hasText: "info" }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(",debug");
  await page.keyboard.press("Control+s");
  await editor.lens("Your edit").waitFor();

  await page.locator(".statusbar").getByText("Commit 3 hunks").click();
  await page.locator('.monaco-editor.focused[data-uri$="message"]').waitFor();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText("Wait longer");

  // So do the message and its choices.
  await page.keyboard.press("Control+s");
  await page.locator(".tab.dirty").waitFor({ state: "hidden" });
  await editor.reload();
  await editor.lensButton(/^Commit$/).click();
  await editor.notification("Committed").waitFor();

  const result = limits
    .replace("retries = 1", "retries = 3")
    .replace("timeout = 5", "timeout = 30")
    .replace("info", "info,debug");
  expect(await project.git("show", "HEAD:limits.ini")).toBe(result);
  expect(await project.git("log", "--format=%s")).toBe("Wait longer\nStart\n");
  expect(await project.git("status", "--porcelain")).toBe("");

  await editor.notification("Committed").getByRole("button", { name: "Undo" }).click();
  await expect.poll(() => project.git("log", "--format=%s")).toBe("Start\n");
  expect(await project.read("limits.ini")).toBe(result);
});

test("a double click on Commit asks for one message, and makes one commit", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "limits.ini": limits });
  await project.useScriptedAgent(script, '[commit]\nmode = "confirm"\n');
  await project.lanehand("run", "Be patient");
  await editor.open();
  await editor.status.getByText("1 to review").click();

  await page.locator(".statusbar").getByText("Commit 3 hunks").dblclick();
  await editor.lensButton(/^Commit$/).click();
  await editor.notification("Committed").waitFor();
  expect(await project.git("rev-list", "--count", "HEAD")).toBe("2\n");
  expect(await page.locator(".tab", { hasText: "Commit message" }).count()).toBe(0);
  await expect.poll(() => page.locator(".notification-toast").count()).toBe(1);
});
