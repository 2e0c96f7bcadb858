import { expect, test } from "./harness";
import { openConversation } from "./webviews";

const script = `
on run in a sandbox
  say I will do without it.
on serve
  run node -e 'require("http").createServer((_, response) => response.end("served")).listen(3000)' >/dev/null 2>&1 &
  run echo KEY=changed > .env; echo two >> notes.txt
  run curl -s http://elsewhere.test/
`;

test("a host is refused, the agent's server gets a link, and an ignored file is reviewed", async ({ project, editor }) => {
  await project.commit({ "notes.txt": "one\n", ".gitignore": ".env\n" });
  await project.useScriptedAgent(script);
  const view = await openConversation(editor);
  await view.getByLabel("Prompt", { exact: true }).fill("serve");
  await view.getByLabel("Prompt", { exact: true }).press("Enter");

  const bar = view.getByRole("region", { name: "Waiting for your answer" });
  await bar.getByRole("heading", { name: "reach elsewhere.test" }).waitFor();
  const link = (await view.getByText(/^Port 3000 is at/).innerText()).replace(/.* /, "");
  expect(await (await fetch(link)).text()).toBe("served");
  await editor.screenshot("a host and a server");
  await bar.getByRole("button", { name: "Deny" }).click();
  await view.getByRole("feed").getByText("I will do without it.").waitFor();

  await view.getByRole("button", { name: "Review" }).click();
  await editor.page.getByRole("treeitem", { name: /\.env.*ignored/ }).waitFor();
  await editor.screenshot("an ignored file in review");
});
