import { useState } from "preact/hooks";
import type { SettingsForm, SettingsScope } from "@protocol";
import { messageOf } from "../../core/repository";
import { Button } from "../../webview/controls";
import { host, useKept } from "./host";

const blank = { name: "", target: "" };

/** Adds an MCP server to a settings file. */
export function NewServer({ scope, onAdded }: { scope: SettingsScope; onAdded: (form: SettingsForm) => void }) {
  const [server, setServer] = useKept(`${scope} server`, blank);
  const [error, setError] = useState("");
  const add = async () => {
    try {
      onAdded(await host.call("lanehand/settings/addServer", { scope, ...server }));
      setServer(blank);
      setError("");
    } catch (cause) {
      setError(messageOf(cause));
    }
  };
  const input = (field: keyof typeof blank, label: string, example: string) => (
    <input
      class="field code"
      aria-label={label}
      placeholder={example}
      value={server[field]}
      onInput={({ currentTarget }) => setServer({ ...server, [field]: currentTarget.value })}
      onKeyDown={(event) => event.key === "Enter" && !event.isComposing && void add()}
    />
  );
  return (
    <section aria-label="Add an MCP server">
      <h2>Add an MCP server</h2>
      <p class="dim">Give it a name, and its URL or the command that starts it. Headers and variables go in the file.</p>
      <div class="row">
        {input("name", "Server name", "docs")}
        {input("target", "Server URL or command", "https://mcp.example.com/mcp")}
        <Button disabled={!server.name || !server.target} onClick={() => void add()}>
          Add
        </Button>
      </div>
      <div class="problem" role="alert">
        {error}
      </div>
    </section>
  );
}
