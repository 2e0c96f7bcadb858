import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { expect, type Project, test } from "./harness";
import { openPanel, pane, row } from "./harness/panel";
import { serve } from "./harness/processes";

const script = `
on Follow up
  write total.txt rounded
  mcp task_report {"summary": "Rounded it down."}
on Totals are wrong
  write total.txt right
  mcp task_report {"summary": "Totals add up now."}
on Tax is missing
  write tax.txt added
  mcp task_report {"summary": "Tax is added."}
`;

async function startGitea(project: Project) {
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const { port } = spare.address() as AddressInfo;
  await once(spare.close(), "close");
  const args = [path.resolve(project.dir, "../gitea"), String(port)];
  const server = await serve(path.resolve(import.meta.dirname, "../../.ci/gitea"), args, {}, /Starting/);
  const token = async (user: string) => (await project.read(`../gitea/${user}`)).trim();
  const send = async (user: string, to: string, fields: object, method = "POST") => {
    const headers = { Authorization: `token ${await token(user)}`, "Content-Type": "application/json" };
    const response = await fetch(`http://127.0.0.1:${port}/api/v1/${to}`, { method, headers, body: JSON.stringify(fields) });
    return response.ok;
  };
  const must = (...request: Parameters<typeof send>) => expect.poll(() => send(...request).catch(() => false)).toBe(true);
  return { ...server, host: `127.0.0.1:${port}`, token, must };
}

test("issues become a pull request, which is followed up and merged", async ({ project, editor, onTestFinished }) => {
  const gitea = await startGitea(project);
  onTestFinished(gitea.stop);
  const shop = "repos/owner/shop";
  await gitea.must("owner", "user/repos", { name: "shop", default_branch: "main", auto_init: true });
  await gitea.must("owner", `${shop}/collaborators/reviewer`, { permission: "write" }, "PUT");
  for (const title of ["Totals are wrong", "Tax is missing"]) await gitea.must("stranger", `${shop}/issues`, { title });
  await project.commit({ "README.md": "A shop.\n" });
  await project.git("remote", "add", "origin", `http://${gitea.host}/owner/shop.git`);
  await project.write({ "../credentials": `http://owner:${await gitea.token("owner")}@${gitea.host}\n` });
  await project.git("config", "credential.helper", `store --file ${path.resolve(project.dir, "../credentials")}`);
  await project.git("push", "--force", "origin", "main");
  await project.useScriptedAgent(script, "[commit]\nmode = 'generated'\n[forge]\npoll = '1s'\n");
  await project.lanehand("goal", "add", "Totals");
  await openPanel(editor);
  const { page } = editor;

  const goal = row(editor, "Plan", /^Totals.*(done|yet)/);
  await editor.menuAction(goal, "Choose Goal's Branch…");
  await editor.pick("New Branch…");
  await editor.enter("New Branch", "totals");
  await editor.notification("Made the branch totals from main").waitFor();
  await editor.menuAction(goal, "Import Issues…");
  const picker = page.locator(".quick-input-widget");
  await picker.getByText("#2 Tax is missing").click();
  await picker.getByText("#1 Totals are wrong").click();
  await picker.getByRole("button", { name: "OK" }).click();
  await row(editor, "Plan", /Tax is missing.*draft/).waitFor();
  await project.lanehand("task", "queue", "work", "G1");
  await project.lanehand("task", "wait", "G1");
  await row(editor, "Review", /Totals are wrong.*for totals/).waitFor();
  await editor.menuAction(goal, "Commit Goal Without Review…");
  await editor.dialog("Commit 2 tasks", "Squash into One Commit");

  await row(editor, "Plan", "2 of 2 done").waitFor();
  await editor.hoverAction(goal, "Publish…");
  await page.locator(".monaco-editor", { hasText: /Closes\s#1/ }).waitFor();
  await editor.screenshot("publish");
  await editor.dialog("Push 1 commit to totals on origin, and open a pull request into main", "Publish");
  await editor.notification("Opened #3").waitFor();

  const status = async (state: string) =>
    gitea.must("owner", `${shop}/statuses/${(await project.git("rev-parse", "totals")).trim()}`, { state, context: "unit" });
  await status("failure");
  const comments = [{ path: "total.txt", new_position: 1, body: "Round it down." }];
  await gitea.must("reviewer", `${shop}/pulls/3/reviews`, { event: "COMMENT", comments });
  const pull = row(editor, "Review", "#3");
  await row(editor, "Plan", "reviewer: Round it down.").waitFor();
  await editor.status.getByText("1 to follow up").waitFor();
  await editor.screenshot("pull request");
  await editor.hoverAction(pull, "Follow Up Pull Request");
  await editor.menuAction(row(editor, "Review", "Follow up #3"), "Commit Task Without Review");
  await editor.dialog("Commit 1 task", "Commit");
  await row(editor, "Review", "changed since it was published").waitFor();
  await editor.hoverAction(pull, "Publish…");
  await editor.dialog("update pull request #3", "Publish");
  await editor.notification("Updated #3").waitFor();
  await status("success");
  await pane(editor, "Plan").getByText("1 check passed.").waitFor();
  await gitea.must("owner", `${shop}/pulls/3/merge`, { Do: "merge" });
  await row(editor, "Plan", /#3.*Merged/).waitFor();

  // The command line's --new, --base and --push-only.
  await project.git("push", "origin", "main:release");
  await editor.command("Lanehand: Publish…");
  await editor.pick("totals");
  await editor.notification("#3 has been merged").getByRole("button", { name: "Options…" }).click();
  await editor.pick("Open Another Pull Request");
  await editor.notification("no commit that main lacks").getByRole("button", { name: "Options…" }).click();
  await editor.pick("Merge Into Another Branch…");
  await editor.enter("Base Branch", "release");
  await editor.dialog("open a pull request into release", "Options…");
  await editor.pick("Push Only");
  await editor.dialog("is up to date.", "Publish");
  await editor.notification("already").waitFor();
  expect(await project.git("status", "--short", "--branch")).toBe("## main\n");
});
