import path from "node:path";
import { expect, test } from "./harness";

test("settings are trusted, a session asks out of view, and is renamed, closed and resumed", async ({ project, editor }) => {
  const { page } = editor;
  await project.commit({ "notes.txt": "one\n", ".lanehand/config.toml": '[permissions]\ncommands = ["make *"]\n' });
  await project.useScriptedAgent("on\n  ask touch asked.txt\n  say Done.\n");
  // The first folder is no repository, and the last shares a daemon with the second.
  const folders = [{ path: "plain" }, { path: "shop" }, { path: "shop/.lanehand" }];
  await project.write({ "../plain/a.txt": "", "../all.code-workspace": JSON.stringify({ folders }) });
  await editor.open(path.resolve(project.dir, "../all.code-workspace"));

  await editor.notification("trust").getByRole("button", { name: "Review Settings" }).click();
  const dialog = page.locator(".monaco-dialog-box");
  expect(await dialog.innerText()).toContain("make *");
  await dialog.getByRole("button", { name: "Trust", exact: true }).click();

  // A terminal's session shows here too, and its question comes as a notification.
  const turn = project.lanehand("run", "Make the file");
  const question = editor.notification("touch asked.txt");
  await question.waitFor();
  await expect.poll(() => editor.status.innerText()).toContain("1 waiting for you");
  await editor.screenshot("question out of view");
  await question.getByText("Allow", { exact: true }).click();
  expect(await turn).toContain("Done.");
  await question.waitFor({ state: "detached" });

  await editor.command("Lanehand: Resume an Earlier Session…");
  await editor.pick("Make the file");
  await editor.webview.getByText("Done.", { exact: true }).waitFor();
  await editor.command("Lanehand: Focus on Sessions View");
  await editor.command("Lanehand: Rename Session…");
  await editor.enter("Rename Session", "Scratch work");
  await expect
    .poll(() => page.getByRole("tree", { name: "Sessions" }).getByRole("treeitem").allInnerTexts())
    .toEqual(["shop", expect.stringMatching(/Scratch work\s*S1/)]);
  await editor.command("Lanehand: Close Session");
  await page.locator(".welcome-view").getByRole("button", { name: "New Session" }).waitFor();

  await editor.command("Lanehand: Resume an Earlier Session…");
  await editor.pick("Scratch work");
  await editor.webview.getByText("Done.", { exact: true }).waitFor();
});
