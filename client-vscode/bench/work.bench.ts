import path from "node:path";
import type { FrameLocator, Locator } from "playwright-core";
import { type Editor, expect, type Project, test } from "../e2e/harness";
import { row } from "../e2e/harness/panel";
import { openConversation } from "../e2e/webviews";
import { report, timeClick } from "./figures";
import { fill } from "./workload";

const rounds = 5;
const toast = ".notification-toast";

type Times = AsyncGenerator<[string, number]>;

test.for([1, 10])("testing, rewinding and delivering work at %i times the usual size", async (scale, { project, editor }) => {
  await fill(project, scale);
  const remote = path.resolve(project.dir, "../remote.git");
  await project.git("clone", "--quiet", "--bare", ".", remote);
  await project.git("remote", "add", "origin", remote);
  const view = await openConversation(editor);
  const times: [string, number][] = [];
  for (let i = 0; i < rounds; i++) {
    for (const steps of [prove(project, editor), branchOff(project, editor, view, i), deliver(project, editor, `work-${i}`)]) {
      for await (const time of steps) {
        times.push(time);
        await editor.command("Notifications: Clear All Notifications");
      }
    }
  }
  expect(await project.git("ls-remote", "origin", "work-*")).toMatch(new RegExp(`^(.*\\n){${rounds}}$`));
  report(scale, times);
});

async function* prove(project: Project, editor: Editor): Times {
  const session = await converse(project, "Code");
  await editor.status.getByText("1 to review").click();
  await editor.lensButton(/Reject$/).waitFor();
  await editor.page.keyboard.press("F1");
  await editor.page.locator(".quick-input-box input").fill(">Lanehand: Run Tests");
  const command = editor.page.locator(".quick-input-widget").getByText("Lanehand: Run Tests", { exact: true });
  yield ["build and test a review", await timeClick(command, ".codelens-decoration", "Tested by TestSum")];
  await project.lanehand("review", "finish", session, "--message", "Change");
}

async function* branchOff(project: Project, editor: Editor, view: FrameLocator, round: number): Times {
  const session = await converse(project, `Look ${round}`);
  const edit = () => project.lanehand("run", "--session", session, "Edit");
  const prompt = view.getByRole("article", { name: "You" }).filter({ hasText: "Edit" });
  await edit();
  await editor.command("Lanehand: Focus on Sessions View");
  await row(editor, "Sessions", `Look ${round}`).click();
  await view.getByRole("feed").getByText(`Look ${round}`).waitFor();
  yield ["rewind a turn that edited", await timeClick(prompt.getByLabel("Rewind to before"), toast, "is rewound")];
  await edit();
  const fork = prompt.getByLabel("Fork from before");
  yield ["fork it into a new worktree", await timeClick(fork, "article", "is a fork of", view.locator("body"))];
  await project.lanehand("review", "finish", session, "--message", "Change");
}

async function* deliver(project: Project, editor: Editor, branch: string): Times {
  const added = await project.lanehand("task", "add", "--json", "--queue", "main", "--onto", branch, "Deliver");
  await project.lanehand("task", "wait", (JSON.parse(added) as { id: string }).id);
  await editor.activity("Lanehand Tasks").click();
  await editor.menuAction(row(editor, "Review", "Deliver"), "Commit Task Without Review");
  yield ["commit a task onto another branch", await timeClick(dialogButton(editor, "Commit"), toast, branch)];
  await editor.command("Lanehand: Publish…");
  await editor.pick(branch);
  yield ["push that branch", await timeClick(dialogButton(editor, "Publish"), toast, "Pushed")];
  await editor.command("View: Close All Editors");
}

async function converse(project: Project, prompt: string): Promise<string> {
  return (JSON.parse(await project.lanehand("run", "--json", prompt)) as { session: string }).session;
}

function dialogButton({ page }: Editor, name: string): Locator {
  return page.locator(".monaco-dialog-box").getByRole("button", { name, exact: true });
}
