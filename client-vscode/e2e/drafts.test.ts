import type { FrameLocator } from "playwright-core";
import { expect, test } from "./harness";
import { openConversation, webviewWith } from "./webviews";

const numbered = (word: string, count: number) =>
  Array.from({ length: count }, (_, i) => `${word} ${i + 1} of a fairly long file.\n`).join("");
const promptOf = (view: FrameLocator) => view.getByLabel("Prompt", { exact: true });

async function send(view: FrameLocator, text: string, key = "Enter"): Promise<void> {
  await promptOf(view).fill(text);
  await promptOf(view).press(key);
}

const approving = `
on Permission was denied
  log-prompt denial
on rewrite
  edit long.txt "Line 16 of a fairly long file.\\n" ${JSON.stringify(numbered("New line", 120))}
on list
  ask ls -l
`;

test("what is typed anywhere outlasts another session, a reload and a restart", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "long.txt": numbered("Line", 40), "alpha.txt": "", "beta.txt": "", ".gitignore": "denial" });
  await project.useScriptedAgent(approving, '[permissions]\ndeny = ["rm *"]');
  await page.setViewportSize({ width: 1366, height: 700 });
  let view = await openConversation(editor);
  const bar = () => view.getByRole("region", { name: "Waiting for your answer" });

  // A long edit has its true size and place, and is in view on a small screen.
  await send(view, "rewrite it");
  await bar().getByText("@@ -13,7 +13,126 @@").waitFor();
  expect(await view.locator(".card .diff-stat").innerText()).toBe("+120 −1");
  await editor.command("Lanehand: Focus on Sessions View");
  const body = await bar().locator(".question-body").boundingBox();
  const added = await bar().locator(".added").first().boundingBox();
  expect((added?.y ?? Infinity) + (added?.height ?? 0)).toBeLessThan((body?.y ?? 0) + (body?.height ?? 0));
  for (const [width, height] of [
    [1920, 1080],
    [1366, 700],
  ] as const) {
    await page.setViewportSize({ width, height });
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await view.locator(`body.vscode-${colorScheme}`).waitFor();
      await editor.screenshot(`approval ${width} ${colorScheme}`);
    }
  }
  await bar().getByRole("button", { name: "Deny", exact: true }).click();

  // A reason goes to the agent together with a suggestion.
  await send(view, "list them");
  const suggest = async (command: string, reason: string) => {
    await bar().getByRole("button", { name: "Edit arguments" }).click();
    await bar().getByLabel("command").fill(command);
    await bar().getByLabel("Reason for denying").fill(reason);
  };
  await suggest("ls -a", "Hidden ones too");
  await bar().getByRole("button", { name: "Deny, and suggest this" }).click();
  await expect.poll(() => project.read("denial").catch(() => "")).toMatch(/Hidden ones too[^]*ls -a/);

  await send(view, "list them again");
  await suggest("ls -R", "Go deeper");
  for (const [words, name] of [
    ["copy @alp", "alpha.txt"],
    ["over @bet", "beta.txt"],
  ] as const) {
    await promptOf(view).pressSequentially(words);
    await expect.poll(() => view.getByRole("option").allInnerTexts()).toEqual([expect.stringContaining(name)]);
    await page.keyboard.press("Enter");
  }

  // A tab has the same draft.
  await editor.command("Lanehand: Open Conversation in Editor");
  await expect.poll(() => page.locator("iframe.webview.ready").count()).toBe(2);
  const pages = [0, 1].map((at) => page.locator("iframe.webview.ready").nth(at).contentFrame().frameLocator("#active-frame"));
  const texts = () => Promise.all(pages.map((each) => promptOf(each).inputValue()));
  const typed = "copy @alpha.txt over @beta.txt now";
  await expect.poll(texts).toEqual(["copy @alpha.txt over @beta.txt ", "copy @alpha.txt over @beta.txt "]);
  await promptOf(pages[1] ?? view).fill(typed);
  await expect.poll(texts).toEqual([typed, typed]);
  await editor.command("View: Close All Editors");

  await editor.command("Lanehand: New Session");
  await expect.poll(() => promptOf(view).inputValue()).toBe("");
  await promptOf(view).fill("for the second");
  await editor.row("S1").click();
  await bar().waitFor();
  await editor.reload();
  view = await webviewWith(editor, ".conversation");
  await expect.poll(() => promptOf(view).inputValue()).toBe(typed);
  expect(await bar().getByLabel("command").inputValue()).toBe("ls -R");
  expect(await bar().getByLabel("Reason for denying").inputValue()).toBe("Go deeper");

  // The question ends with the daemon, so its answer joins the prompt.
  await project.lanehand("daemon", "stop");
  await expect.poll(() => promptOf(view).inputValue()).toBe(`${typed}\n\nGo deeper\n\ncommand: ls -R`);
  expect(await view.locator(".prompt-box .chip").allInnerTexts()).toEqual(["alpha.txt", "beta.txt"]);
  await editor.row("S2").click();
  await expect.poll(() => promptOf(view).inputValue()).toBe("for the second");
});

const working = String.raw`
steering
cursors
on interrupted
  write notes.txt two
  say "- [x] Went on\n- [ ] Rest"
on work
  todos ">Think"
  hang
on costly
  notify quota/status_update {"pools": [{"meters": [{"label": "Weekly limit", "usedPercent": 97}]}]}
  wait ../go
  say Nearly.
  limit 2100-01-01T00:00:00Z
on
  say-history
`;

test("a turn is steered, follow-ups wait and come back, and the conversation is rewound and forked", async ({
  project,
  editor,
}) => {
  await project.commit({ "notes.txt": "one" });
  await project.useScriptedAgent(working, '[permissions]\nedit = ["*"]');
  const view = await openConversation(editor);
  const followUps = view.getByLabel("Follow-ups");
  const chips = () => view.locator(".prompt-box .chip").allInnerTexts();

  await send(view, "work");
  await view.getByPlaceholder("Steer it now").waitFor();
  await send(view, "mind the gap");
  await view.getByRole("feed").getByText("mind the gap").waitFor();
  await promptOf(view).pressSequentially("then @not");
  await view.getByRole("option").click();
  await promptOf(view).press("Alt+Enter");
  await followUps.getByText("then @notes.txt").waitFor();
  await view.getByRole("button", { name: "Stop" }).click();
  await expect.poll(chips).toEqual(["notes.txt"]);

  // After a limit, follow-ups wait, and the last turn's todo does not spin again.
  await send(view, "costly");
  await view.getByLabel("Usage").getByText("97% quota").waitFor();
  await view.locator(".todos summary", { hasText: "Stalled: Think" }).waitFor();
  await promptOf(view).press("ArrowUp");
  await expect.poll(chips).toEqual(["notes.txt"]);
  await send(view, "first follow-up", "Alt+Enter");
  await send(view, "second follow-up", "Alt+Enter");
  await followUps.getByText("second follow-up").waitFor();
  await project.write({ "../go": "" });
  await view.getByRole("button", { name: "Use Another Agent" }).waitFor();
  await editor.screenshot("usage limit");
  await followUps.getByLabel("Delete this follow-up").first().click();
  await expect.poll(() => followUps.getByRole("listitem").count()).toBe(1);
  await followUps.getByLabel("Edit this follow-up").click();
  await expect.poll(() => promptOf(view).inputValue()).toBe("second follow-up");
  await promptOf(view).fill("");
  await view.getByRole("button", { name: "Retry" }).click();
  await view.getByRole("feed").getByRole("checkbox", { checked: true }).waitFor();
  await view.getByRole("button", { name: "Review" }).waitFor();

  const costly = view.getByRole("article", { name: "You" }).filter({ hasText: "costly" });
  await costly.getByLabel("Rewind to before this prompt").click();
  await expect.poll(() => promptOf(view).inputValue()).toBe("costly");
  expect([await project.read("notes.txt"), await costly.count(), await chips()]).toEqual(["one", 0, ["notes.txt"]]);
  await editor.screenshot("rewound");
  await editor.notification("S1 is rewound").getByRole("button", { name: "Undo" }).click();
  await costly.getByLabel("Fork from before this prompt").click();
  await view.getByRole("feed").getByText("S3 is a fork of S1").waitFor();
  expect(await project.read("notes.txt")).toBe("two");
});
