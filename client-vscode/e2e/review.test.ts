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
  await editor.notification("Undo: Commit").getByRole("button", { name: "Redo" }).waitFor();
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

const reshaping = `
on Reshape
  run git rm -q a.txt; git mv b.txt c.txt
  run sed -i 's/retries = 1/retries = 2\\nx = 1\\ny = 2\\nz = 3/; s/timeout = 5/timeout = 6/' limits.ini
`;

test("keys go from hunk to hunk as files come and go, and only what is typed in the diff is committed", async ({
  project,
  editor,
}) => {
  const { page } = editor;
  await project.commit({ "a.txt": "Ant\n", "b.txt": "Bee\n", "limits.ini": limits });
  await project.useScriptedAgent(reshaping, '[commit]\nmode = "generated"\n');
  await project.lanehand("run", "Reshape");
  await editor.open();
  await editor.status.getByText("1 to review").click();

  const at = async (file: string, line: number) => {
    await page.locator(".tab.active", { hasText: `${file} (Review)` }).waitFor();
    await page.locator(`.editor.modified .monaco-editor.focused[data-uri*="${file}"]`).waitFor();
    await page.getByText(`Ln ${line}, Col 1`).waitFor();
    await editor.lensButton("Accept").first().waitFor();
  };
  await at("a.txt", 1);
  await editor.command("View: Close All Editors");
  await editor.command("Lanehand: Review Changes");
  await at("a.txt", 1);
  await page.keyboard.press("Alt+n");
  await at("c.txt", 1);
  await page.keyboard.press("Alt+n");
  await at("limits.ini", 1);
  await page.keyboard.press("Alt+n");
  await at("limits.ini", 8);
  await page.keyboard.press("Alt+n");
  await page.locator(".statusbar").getByText("Finish review").waitFor();
  await expect.poll(() => editor.lens("Rejected").count()).toBe(2);
  await page.locator(".editor.modified .view-line", { hasText: /timeout\s=\s5/ }).click();
  await page.keyboard.press("Alt+y");
  await page.locator(".editor.modified .view-line", { hasText: /timeout\s=\s6/ }).waitFor();
  await editor.lens("Accepted").waitFor();
  await editor.screenshot("verdicts");

  await editor.openFile("limits.ini", 4);
  await page.keyboard.press("End");
  await page.keyboard.insertText(".outside");
  await editor.row(/^limits\.ini/).click();
  await page.locator(".editor.modified .view-line", { hasText: "info" }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(",inside");
  await page.keyboard.press("Control+s");
  await editor.lens("Your edit").waitFor();

  // A comment that is still being typed holds the commit up.
  await page.keyboard.press("Alt+m");
  await page.locator(".review-widget .monaco-editor.focused").waitFor();
  await page.keyboard.insertText("Half a thought");
  await page.locator(".statusbar").getByText("Commit 2 hunks").click();
  await editor.dialog("Half a thought", "Go On Without It");
  await editor.notification("Committed").waitFor();

  const committed = limits.replace("timeout = 5", "timeout = 6").replace("info", "info,inside");
  expect(await project.git("ls-tree", "--name-only", "HEAD")).toBe("a.txt\nb.txt\nlimits.ini\n");
  expect(await project.git("show", "HEAD:limits.ini")).toBe(committed);
  expect(await project.read("limits.ini")).toBe(committed.replace("shop", "shop.outside"));
});
