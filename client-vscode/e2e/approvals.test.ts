import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { expect, test } from "./harness";
import { openConversation, webviewWith } from "./webviews";

const script = `
on Not that file
  say Understood.
on greet
  mcp greet {"name": "Ada"}
  ask touch denied.txt
  say Greeted.
on again
  ask touch approved.txt
  say-tools
  say Touched.
`;

const plugin = `
[plugins.greet]
description = "Writes a greeting"
command = ["sh", "-c", "echo hello $0 > greeting.txt", "{name}"]
[plugins.greet.arguments.name]
type = "string"
`;

test("an argument is edited and approved, a tool is withdrawn, and a command is pre-approved", async ({ project, editor }) => {
  await project.commit({ "notes.txt": "one\n" });
  await project.useScriptedAgent(script, plugin);
  const view = await openConversation(editor);
  const send = async (text: string) => {
    await view.getByLabel("Prompt", { exact: true }).fill(text);
    await view.getByLabel("Prompt", { exact: true }).press("Enter");
  };
  const bar = view.getByRole("region", { name: "Waiting for your answer" });

  await send("greet");
  await bar.getByRole("button", { name: "Edit arguments" }).click();
  expect(await bar.getByLabel("name").inputValue()).toBe("Ada");
  await bar.getByLabel("name").fill("Grace");
  await editor.screenshot("editing an argument");
  await bar.getByRole("button", { name: "Allow as edited" }).click();

  await bar.getByRole("heading", { name: "touch denied.txt" }).waitFor();
  expect(await project.read("greeting.txt")).toBe("hello Grace\n");
  expect(await bar.locator(".rules").first().innerText()).toContain("touch");
  await editor.screenshot("intervention bar");
  await bar.getByLabel("Reason for denying").fill("Not that file");
  await bar.getByLabel("Reason for denying").press("Enter");
  await view.getByRole("feed").getByText("Understood.").waitFor();
  await view.locator(".card", { hasText: "Denied by you: Not that file" }).getByTitle("Denied").waitFor();
  await view.getByRole("button", { name: "Review" }).waitFor();
  expect(await project.git("status", "--short")).toBe("?? greeting.txt\n");

  await view.getByRole("button", { name: "Tools" }).click();
  await view.getByRole("checkbox", { name: "greet", checked: true }).click();
  await view.getByRole("checkbox", { name: "greet", checked: false }).waitFor();
  await editor.screenshot("tools picker");
  await view.getByRole("button", { name: "Settings and pre-approvals" }).click();

  const settings = await webviewWith(editor, "[role=tablist]");
  const commands = settings.getByRole("group").filter({ hasText: "permissions.commands" });
  await commands.getByRole("textbox").fill("touch *");
  await commands.getByRole("textbox").press("Enter");
  await commands.getByLabel("Remove touch *").waitFor();
  await editor.screenshot("settings");
  await settings.getByLabel("Server name").fill("docs");
  const locked = createServer((_, response) => response.writeHead(401).end()).listen(0, "127.0.0.1");
  onTestFinished(() => void locked.close());
  await once(locked, "listening");
  await settings.getByLabel("Server URL or command").fill(`http://127.0.0.1:${(locked.address() as AddressInfo).port}/mcp`);
  await settings.getByLabel("Server URL or command").press("Enter");
  await settings.getByRole("heading", { name: "MCP server docs" }).waitFor();
  await settings.getByRole("tab", { name: "History" }).click();
  await settings.getByText("Not that file").waitFor();

  await send("again");
  expect(await view.getByRole("article").filter({ hasText: "Touched." }).innerText()).not.toContain("greet");
  expect(await project.read("approved.txt")).toBe("");

  // A sign-in that fails says so beside its button.
  await view.getByRole("button", { name: "Tools" }).click();
  const docs = view.getByRole("group", { name: "docs" });
  await docs.getByRole("button", { name: "Sign in" }).click();
  await docs.getByRole("alert").waitFor();

  // The page keeps its tab while it is hidden, and links a file that it cannot read.
  await settings.getByRole("tab", { name: "Project" }).click();
  await editor.openFile("notes.txt");
  await project.write({ ".lanehand/config.toml": "[broken" });
  await editor.command("Lanehand: Settings and Pre-approvals");
  const again = await webviewWith(editor, "[role=tablist]");
  await again.locator(".banner.error").waitFor();
  await again.getByRole("button", { name: /config\.toml$/ }).click();
  await editor.page.locator(".monaco-editor", { hasText: "[broken" }).waitFor();
});
