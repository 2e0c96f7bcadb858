import { test } from "./harness";
import { openPanel, row } from "./harness/panel";

const script = `
on
  run echo hello > hello.txt
  mcp task_report {"summary": "Said hello."}
`;

const workers = (bin: string) => `
[workers.big]
command = ["env", "LANEHAND_IDLE_EXIT=1s"]
program = "${bin}/lanehand"
slots = 2
[workers.broken]
command = ["false"]
`;

test("a queue is given a worker in the panel, which shows how each link stands", async ({ host, project, editor }) => {
  await project.commit({ "README.md": "A shop.\n" });
  await project.useScriptedAgent(script, workers(host.bin));
  await project.lanehand("queue", "set", "main");
  await openPanel(editor);
  await row(editor, "Execute", /^big.*idle.*0 of 2 running/).waitFor();

  await editor.hoverAction(row(editor, "Execute", /^main/), "Queue Settings");
  await editor.pick("Runs on: this machine");
  await editor.pick(/^big/);
  await editor.page.getByText("Runs on: big").waitFor();
  await editor.pick("Done");
  await row(editor, "Execute", /^main.*on big/).waitFor();

  await project.lanehand("task", "add", "Greet", "--queue", "main");
  await row(editor, "Review", "Said hello.").waitFor();
  await row(editor, "Execute", /^big.*connected/).waitFor();

  await project.lanehand("queue", "set", "main", "--worker", "broken");
  await project.lanehand("task", "add", "Greet again", "--queue", "main");
  await row(editor, "Execute", /^broken.*unreachable.*cannot reach the worker/).waitFor();
  await editor.screenshot("workers");
});
