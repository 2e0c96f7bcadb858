import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Toolbox, ToolSource } from "@protocol";
import { messageOf } from "../../../core/repository";
import { Banner, Button, Icon } from "../../../webview/controls";
import { useStore } from "../store";
import { useValue } from "../value";
import { type Act, ToolGroupRow } from "./ToolGroupRow";

const sources: [ToolSource, string][] = [
  ["builtin", "Built in"],
  ["plugin", "Plugins"],
  ["mcp", "MCP servers"],
];

/** The tools that a conversation's agent is offered. Without a session, opening it calls `start`. */
export function ToolsPicker({ session, start }: { session?: string; start?: () => Promise<boolean> }) {
  const store = useStore();
  const open = useValue(store.toolsOpen);
  const button = useRef<HTMLButtonElement>(null);
  const toggle = async () => store.toolsOpen.set(!open && (!start || (await start())));
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    store.toolsOpen.set(false);
    button.current?.focus();
  };
  const onFocusOut = ({ currentTarget, relatedTarget }: FocusEvent) => {
    if (relatedTarget && !(currentTarget as Node).contains(relatedTarget as Node)) store.toolsOpen.set(false);
  };
  return (
    <div onKeyDown={onKeyDown} onFocusOut={onFocusOut}>
      <button
        ref={button}
        type="button"
        class="button quiet square"
        title="Tools"
        aria-label="Tools"
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => void toggle()}
      >
        <Icon name="tools" />
      </button>
      {open && session && <Panel session={session} />}
    </div>
  );
}

function Panel({ session }: { session: string }) {
  const store = useStore();
  const changes = useValue(store.toolChanges);
  const [toolbox, setToolbox] = useState<Toolbox | undefined>(undefined);
  // A failure is shown with the group that it is about, if there is one.
  const [error, setError] = useState<{ text: string; id?: string } | undefined>(undefined);
  const panel = useRef<HTMLDivElement>(null);
  const fail = (cause: unknown, id?: string) => setError({ text: messageOf(cause), id });
  const list = () => store.host.call("lanehand/tool/list", { session }).then(setToolbox, fail);
  useLayoutEffect(() => panel.current?.focus(), []);
  useEffect(() => void list(), [session, changes]);

  const showSettings = () => {
    store.toolsOpen.set(false);
    void store.intend("showSettings", {});
  };
  const act: Act = async (action, id) => {
    setError(undefined);
    const result = await store.host.call(`lanehand/tool/${action}`, { session, id }).catch((cause: unknown) => fail(cause, id));
    if (result && "url" in result) await store.open({ title: id, url: result.url });
    await list();
  };
  return (
    <div ref={panel} class="popup toolbox" role="dialog" aria-label="Tools for this conversation" tabIndex={-1}>
      <div role="alert">
        {error && !toolbox?.groups.some(({ id }) => id === error.id) && <Banner level="error" text={error.text} />}
      </div>
      {toolbox?.note && <Banner level="info" text={toolbox.note} />}
      {sources.map(([source, title]) => {
        const groups = toolbox?.groups.filter((group) => group.source === source) ?? [];
        if (groups.length === 0) return null;
        return (
          <section key={source} aria-label={title}>
            <h3 class="dim">{title}</h3>
            {groups.map((group) => (
              <ToolGroupRow key={group.id} group={group} act={act} problem={error?.id === group.id ? error.text : undefined} />
            ))}
          </section>
        );
      })}
      {toolbox?.groups.length === 0 && (
        <p class="dim">No tools yet. Plugins and MCP servers are declared in the settings file.</p>
      )}
      <Button look="link" icon="settings-gear" onClick={showSettings}>
        Settings and pre-approvals
      </Button>
    </div>
  );
}
