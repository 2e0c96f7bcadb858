import { rm } from "node:fs/promises";
import { expect, retry, test } from "./harness";
import { row } from "./harness/panel";
import { webviewWith } from "./webviews";

test("the walkthrough ends in a ready session, and another runs in a terminal", async ({ host, project, editor }) => {
  const { page } = editor;
  await project.commit({ "notes.txt": "one\n" });
  await project.useScriptedAgent(`need-auth ${project.dir}/signed-in\non\n  say Ready.\n`);
  await editor.open();

  // In a new profile, VS Code may show its own walkthrough until it has read ours.
  const setUp = page.locator(".getting-started-step").getByRole("button", { name: "Set Up an Agent" });
  await retry(async () => {
    await editor.command("Lanehand: Get Started");
    await setUp.waitFor({ timeout: 3000 });
  });
  await setUp.click();
  await page.getByText("found on this machine").waitFor();
  await editor.pick("scripted");
  await page.getByText("Sign In to scripted").waitFor();
  await page.keyboard.press("Enter");

  const conversation = await webviewWith(editor, ".conversation");
  const composer = conversation.getByPlaceholder("scripted");
  await composer.fill("Hello");
  await composer.press("Enter");
  await conversation.getByText("Ready.", { exact: true }).waitFor();
  expect(JSON.parse(await project.lanehand("session", "list", "--json"))).toMatchObject([{ agent: "scripted" }]);

  // A sign-in that has ended: the same conversation goes on.
  await project.lanehand("daemon", "stop");
  await rm(`${project.dir}/signed-in`);
  await composer.fill("Again");
  await composer.press("Enter");
  await conversation.getByRole("button", { name: "Set Up an Agent" }).click();
  await editor.pick("scripted");
  await editor.pick("Scripted sign-in");
  await expect.poll(() => project.read("signed-in").catch(() => "missing")).toBe("");
  await conversation.getByRole("button", { name: "Retry" }).click();
  await expect.poll(() => conversation.getByText("Ready.", { exact: true }).count()).toBe(2);

  // A second agent with a mistyped argument changes nothing.
  const settings = await project.read(`${host.home}/.config/lanehand/config.toml`);
  await editor.command("Lanehand: Set Up an Agent…");
  await editor.pick("Another ACP agent");
  await page.locator(".quick-input-box input").fill("my agent");
  await page.getByText("cannot name an agent").waitFor();
  await editor.enter("Name of the Agent", "mine");
  await editor.enter("Its Command", `${host.bin}/scripted-agent "no such script"`);
  await editor.notification("Nothing was changed").filter({ hasText: "no such script" }).waitFor();
  await page.keyboard.press("Escape");
  expect(await project.read(`${host.home}/.config/lanehand/config.toml`)).toBe(settings);
  expect(JSON.parse(await project.lanehand("session", "list", "--json"))).toHaveLength(1);

  await project.useRealAgent("claude", ["claude-agent-acp"], "on\n  say Pong.\n");
  // Its first-run screens need the network.
  const seen = {
    hasCompletedOnboarding: true,
    fullscreenUpsellSeenCount: 99,
    customApiKeyResponses: { approved: ["made-up-key"] },
    projects: { [project.dir]: { hasTrustDialogAccepted: true } },
  };
  await project.write({ [`${host.home}/.claude.json`]: JSON.stringify(seen) });
  await editor.command("Lanehand: New Session in Terminal…");
  await editor.pick("Claude Code");
  const screen = page.locator(".xterm-rows");
  await screen.getByText("❯").first().waitFor();
  await page.keyboard.type("ping");
  await expect.poll(() => screen.innerText()).toContain("ping");
  await retry(async () => {
    await page.keyboard.press("Enter");
    await screen.filter({ hasText: "Pong." }).waitFor({ timeout: 3000 });
  });
  await project.write({ "notes.txt": "two\n" });
  await editor.command("Lanehand: Focus on Sessions View");
  await editor.hoverAction(row(editor, "Sessions", "Claude Code"), "Review Changes");
  await editor.lens("Accept").waitFor();
  await editor.screenshot("terminal");
});
