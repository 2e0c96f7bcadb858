import { Editor, expect, Project, retry, test } from "./harness";
import { openPanel, pane, row } from "./harness/panel";

const painting = (thing: string, file = thing) => `
on Paint the ${thing}
  write ${file}.txt ${thing}
  mcp task_report {"summary": "Painted the ${thing}."}`;

const script = `
on commit message
  say Paint, as the agent puts it
on Sweep up
  write floor.txt clean
  mcp vcs_commit {"message": "Sweep, at the agent's discretion"}
  mcp task_report {"summary": "Swept."}
on Break
  fail It broke
on Expensive
  limit
on conflicts with it
  write door.txt both
  mcp task_report {"summary": "Resolved."}
${["door", "wall", "roof", "shed"].map((thing) => painting(thing)).join("")}${painting("handle", "door")}
on
  mcp task_report {"summary": "Went on."}
`;

/** A tree that is redrawn, or moves under the pointer, loses a part of the selection. */
async function commitUnreviewed(editor: Editor, titles: string[]): Promise<void> {
  const asked = `Commit ${titles.length} task`;
  await retry(async () => {
    await editor.page.keyboard.press("Escape");
    for (const task of titles.map((title) => row(editor, "Review", title)))
      if ((await task.getAttribute("aria-selected")) !== "true") await task.click({ modifiers: ["Control"], timeout: 3000 });
    await editor.menuAction(row(editor, "Review", titles[0] ?? ""), "Commit Task Without Review");
    await editor.page.locator(".monaco-dialog-box", { hasText: asked }).waitFor({ timeout: 3000 });
  }, 10);
  await editor.dialog(asked, "Commit");
}

test("tasks are added in a line, three are committed at once, and a conflict shows as it arises", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "README.md": "A house.\n" });
  await project.useScriptedAgent(script);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await openPanel(editor);

  await editor.command("Lanehand: New Task");
  const box = page.locator(".quick-input-widget");
  await box.getByRole("button", { name: "Choose a Goal" }).click();
  await editor.pick("New Goal…");
  await editor.enter("New Goal", "Spring");
  await box.getByText("New Task · Spring").waitFor();
  await page.evaluate(() => navigator.clipboard.writeText("- Paint the door\n- Paint the wall\n  - twice\n- Paint the roof\n"));
  await page.keyboard.press("Control+v");
  await expect.poll(() => box.locator(".quick-input-box input").inputValue()).toContain("roof");
  await editor.screenshot("new task");
  await page.keyboard.press("Enter");
  await row(editor, "Plan", /Spring.*0 of 3 done/).waitFor();

  await editor.command("Lanehand: New Task");
  await box.getByText("A pasted list").waitFor();
  await page.keyboard.insertText("Paint the shed");
  await box.getByRole("button", { name: "Choose the Tasks That Come First" }).click();
  await editor.pick("T3 Paint the roof");
  await box.getByRole("button", { name: "OK" }).click();
  await box.getByText("New Task · after T3").waitFor();
  await page.keyboard.press("Enter");
  await row(editor, "Plan", /T4 Paint the shed.*after T3/).waitFor();

  await project.lanehand("task", "queue", "main", "Spring");
  await project.lanehand("task", "add", "--queue", "other", "Paint the handle");
  await project.lanehand("task", "wait", "main", "other");
  for (const name of ["Plan", "Execute"]) await page.locator(".pane-header", { hasText: name }).click();
  await row(editor, "Review", "T5 Paint").waitFor();
  await commitUnreviewed(editor, ["T1 Paint", "T2 Paint", "T3 Paint"]);
  await expect.poll(() => project.git("log", "--format=%s")).toBe(`${"Paint, as the agent puts it\n".repeat(3)}Start\n`);

  await row(editor, "Review", "T5 conflicts in door.txt with T1 (Paint the door)").waitFor();
  await commitUnreviewed(editor, ["T5 Paint"]);
  await editor.dialog("T5 conflicts in door.txt", "Send to the Agent");
  await expect.poll(() => project.lanehand("task", "show", "T5")).toContain("Resolved.");
  await row(editor, "Review", "T5 Paint").waitFor();
  expect(await row(editor, "Review", "conflicts").count()).toBe(0);

  // A form that has saved itself is still its task after a reload.
  await editor.command("File: Toggle Auto Save");
  await editor.command("Lanehand: New Task");
  await editor.enter("New Task", "");
  await editor.lens("Save as Draft").waitFor();
  await page.keyboard.insertText("Mend the fence");
  await expect.poll(() => project.lanehand("task", "list")).toContain("Mend the fence");
  await page.locator(".tab.dirty").waitFor({ state: "hidden" });
  await editor.command("File: Toggle Auto Save");
  await editor.reload();
  await page.locator(".view-line", { hasText: /Mend\sthe\sfence/ }).waitFor();
});

test("two windows show a shared plan, a usage limit, tasks that commit themselves, and a stopped Manager", async ({
  host,
  project,
  editor,
}) => {
  const settings = '[commit]\nmode = "after-task"\n[tasks]\nresume_after_limit = false\n';
  const theirs = await Project.create(host);
  await theirs.git("config", "user.name", "Other Tester");
  await theirs.git("config", "user.email", "other@example.invalid");
  await theirs.useScriptedAgent("", "[tasks]\nshare_plan = true\n");
  await theirs.lanehand("task", "add", "Dig the garden");
  await expect.poll(() => theirs.git("status", "--porcelain", "-uall")).toContain("T1-");
  await theirs.stop();
  await theirs.commit({ "README.md": "A house.\n" });
  await project.git("pull", theirs.dir);
  await project.useScriptedAgent(script, settings);
  await openPanel(editor);
  const other = new Editor(await host.browser.newPage(), host, project);
  await openPanel(other);

  await row(editor, "Plan", "shared, read-only").click();
  await row(editor, "Plan", "Dig the garden").click();
  await editor.page.locator(".view-line", { hasText: /Dig\sthe\sgarden/ }).waitFor();

  // What one window does, the other shows.
  await project.lanehand("task", "add", "--queue", "main", "Expensive");
  for (const window of [editor, other]) await window.status.getByText("1 paused").waitFor();
  await other.hoverAction(row(other, "Execute", /^main.*usage limit/), "Resume Queue");
  await row(editor, "Execute", /^main.*usage limit/).waitFor({ state: "hidden" });
  await other.close();

  await project.lanehand("task", "add", "--queue", "paint", "Paint the door");
  await expect.poll(() => project.git("log", "-1", "--format=%B")).toContain("the door");
  await project.useScriptedAgent(script, '[commit]\nmode = "discretion"\n');
  await project.lanehand("task", "add", "--queue", "paint", "Sweep up");
  await expect.poll(() => project.git("log", "-1", "--format=%s")).toContain("discretion");
  await pane(editor, "History").locator(".pane-header").click();
  await row(editor, "History", "Sweep up").waitFor();

  for (const name of ["p", "q", "r"]) await project.lanehand("task", "add", "--ready", "--files", name, "Break");
  await editor.command("Lanehand: Turn the Manager On");
  await editor.command("Lanehand Tasks: Focus on Manager View");
  await row(editor, "Manager", /Stopped.*3 tasks in a row have failed/).waitFor();
  await editor.screenshot("manager stopped");
  await row(editor, "Manager", "Resume").click();
  await row(editor, "Manager", /^On/).waitFor();
});
