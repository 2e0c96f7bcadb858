import { expect, test } from "./harness";
import { openPanel, pane, row } from "./harness/panel";

const exporting = `
on Semicolons
  shell echo 'Fields are separated by semicolons.' > EXPORT.md
  mcp task_report {"summary": "Described the format."}
on Document the format
  mcp task_ask {"question": "Which separator?"}
on Add the totals
  shell echo 'total;12' > totals.csv
  mcp task_report {"summary": "Added a totals row."}
on Write the header
  shell echo 'name;cents' > header.csv
  mcp task_report {"summary": "The header names both columns."}
`;

test("goose takes a goal of three tasks through Plan, Execute, Questions, Review and History", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "README.md": "A shop.\n" });
  await project.useRealAgent("goose", ["goose", "acp"], exporting, '[commit]\nmode = "generated"\n');
  await project.lanehand("task", "add", "--goal", "CSV export", "Write the header");
  await project.lanehand("task", "add", "--goal", "CSV export", "Add the totals");
  await project.lanehand("queue", "set", "main", "--manual");
  await openPanel(editor);

  // The third task is written here.
  const goal = row(editor, "Plan", "CSV export");
  await editor.hoverAction(goal, "New Task");
  await editor.enter("New Task", "");
  await editor.lens("Save as Draft").waitFor();
  await page.keyboard.insertText("Document the format");
  await page.keyboard.press("Control+s");
  await row(editor, "Plan", /T3 Document the format.*draft/).waitFor();
  await editor.lensButton("Mode and Context").click();
  await editor.pick("Reuse the session");
  await page.locator(".view-line", { hasText: /context\s=\s'reuse'/ }).waitFor();
  await editor.lensButton("Mode and Context").click();
  await editor.pick("New session");
  await page.locator(".view-line", { hasText: /context\s=\s'new'/ }).waitFor();
  await editor.screenshot("tasks plan");

  await goal.dragTo(row(editor, "Execute", "main"), { steps: 5 });
  await row(editor, "Execute", "T3 Document").waitFor();
  await row(editor, "Execute", "T2 Add").dragTo(row(editor, "Execute", "T1 Write"), { steps: 5 });
  await expect
    .poll(() => row(editor, "Execute", /^T\d/).locator(".label-name").allTextContents())
    .toEqual(["T2 Add the totals", "T1 Write the header", "T3 Document the format"]);
  await editor.hoverAction(row(editor, "Execute", /^main/), "Queue Settings");
  await editor.pick("Starts tasks: when you say so");
  await page.getByText("Starts tasks: one after another").waitFor();
  await editor.pick("Done");

  await row(editor, "Questions", "T3: Which separator?").waitFor();
  await row(editor, "Review", "Added a totals row.").waitFor();
  await editor.status.getByText("1 waiting for you").waitFor();
  await editor.screenshot("tasks question");
  expect(await editor.notification("Which separator?").count()).toBe(0);
  await row(editor, "Questions", "Answer…").click();
  await editor.enter("Which separator?", "Semicolons");
  await row(editor, "Review", /^main.*3 tasks/).waitFor();
  await editor.status.getByText("3 to review").waitFor();

  // Finishing one review opens the queue's next.
  await editor.hoverAction(row(editor, "Review", /^main/), "Start Review");
  await editor.row("Tests: the project has no tests").waitFor();
  await page.locator(".tab", { hasText: "totals.csv (Review)" }).waitFor();
  await page.locator(".statusbar").getByText("Commit 1 hunk").click();
  await page.locator(".tab", { hasText: "header.csv (Review)" }).waitFor();
  await editor.lensButton("Accept").waitFor();
  await editor.screenshot("tasks review");
  await editor.activity("Lanehand Tasks").click();
  await editor.hoverAction(row(editor, "Review", /^main.*2 tasks/), "Commit Queue Without Review");
  await page.locator(".monaco-dialog-box", { hasText: "Commit 2 tasks" }).getByRole("button", { name: "Commit" }).click();
  await row(editor, "Plan", /CSV export.*3 of 3 done/).waitFor();
  await page.locator('.activitybar .action-label[aria-label="Lanehand Tasks"]').waitFor();
  expect(await project.git("ls-tree", "--name-only", "HEAD")).toBe("EXPORT.md\nREADME.md\nheader.csv\ntotals.csv\n");
  expect(await project.git("status", "--porcelain")).toBe("");

  await pane(editor, "History").locator(".pane-header").click();
  await row(editor, "History", /^3 tasks · .* tokens/).waitFor();
  await editor.command("Lanehand: Search Task History…");
  await editor.enter("Search Task History", "described");
  await row(editor, "History", /^1 task · /).waitFor();
  const commit = (await project.git("rev-parse", "HEAD")).slice(0, 7);
  await row(editor, "History", new RegExp(`T3 Document the format.*${commit}`)).click();
  await page.locator(".view-line", { hasText: /Described\sthe\sformat/ }).waitFor();
  await editor.screenshot("tasks history");

  // The queue's worktree holds changes that are not the user's, so Source Control has been made to close it.
  await editor.command("Git: Reopen Closed Repositories...");
  await page.locator(".quick-input-widget .monaco-list-row", { hasText: "lanehand/worktrees" }).waitFor();
  await page.keyboard.press("Escape");

  await editor.command("Notifications: Show Notifications");
  const report = page.locator(".notifications-center .notification-list-item", { hasText: /Committed.*Committed/ });
  await report.getByRole("button", { name: "Undo" }).click();
  await expect.poll(() => project.git("ls-tree", "--name-only", "HEAD")).toBe("README.md\ntotals.csv\n");
});

const proposal = (task: string, after: string[]) => ({
  do: "add",
  task,
  prompt: `Paint the ${task}`,
  files: [`${task}.txt`],
  after,
  reason: `the ${task} is a job of its own`,
});

const painting = `
on Break this goal into tasks
  usage 90 10
  mcp manager_propose ${JSON.stringify({ changes: [proposal("door", []), proposal("wall", ["door"]), proposal("roof", ["wall"])] })}
on Ochre
  write door.txt ochre
  usage 400 50
  mcp task_report {"summary": "The door is ochre."}
on Paint the wall
  write wall.txt white
  usage 400 50
  mcp task_report {"summary": "The wall is white."}
on Paint the door
  mcp task_ask {"question": "Which <b>colour</b>?"}
`;

test("the Manager splits a goal and runs it, with a question answered and a change reverted", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "README.md": "A house.\n" });
  await project.useScriptedAgent(painting);
  await openPanel(editor);
  await pane(editor, "Manager").locator(".pane-header").click();
  await pane(editor, "Manager").getByRole("button", { name: "Turn the Manager On" }).last().click();
  await row(editor, "Manager", /^On/).waitFor();

  await editor.command("Lanehand: Split a Goal into Tasks…");
  await editor.pick("New Goal");
  await editor.enter("New Goal", "Paint the house");
  await editor.pick("Make the Tasks Ready");
  await row(editor, "Questions", "T1: Which <b>colour</b>?").waitFor();

  // The wall's task cannot go while the roof's comes after it.
  await editor.command("Lanehand: Revert the Manager's Change");
  await page.locator(".quick-input-widget").getByText("the roof is a job of its own").waitFor();
  expect(await page.locator(".quick-input-widget").getByText("the wall is a job of its own").count()).toBe(0);
  await editor.pick("the roof is a job of its own");
  await row(editor, "Manager", /T3.*reverted/).waitFor();

  await row(editor, "Questions", "T1: Which").click();
  await editor.webview.getByRole("textbox", { name: "Your answer" }).fill("Ochre");
  await editor.screenshot("manager question");
  await editor.webview.getByRole("textbox", { name: "Your answer" }).press("Enter");
  await pane(editor, "Review").locator(".pane-header", { hasText: "2 tasks" }).waitFor();

  await editor.command("View: Close All Editors");
  await editor.command("Lanehand: Show Task Report");
  const report = editor.webview;
  await report.getByText("10.0% of all tokens").waitFor();
  expect(await report.getByRole("definition").first().innerText()).toBe("2 in review");
  expect(await report.getByRole("region", { name: "Decisions" }).innerText()).toMatch(/T3.*\(reverted\)/);
  await expect.poll(() => report.getByRole("img").evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);
  await editor.screenshot("manager report");
});
