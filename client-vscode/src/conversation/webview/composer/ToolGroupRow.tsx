import { useState } from "preact/hooks";
import type { GroupAction, GroupStatus, ToolGroup } from "@protocol";
import { count } from "../../../core/words";
import { Button, Icon, withCode } from "../../../webview/controls";

export type Act = (action: GroupAction, id: string) => Promise<void>;

const statuses: Record<GroupStatus, { icon: string; tone: string; label: string }> = {
  connected: { icon: "check", tone: "good", label: "Connected" },
  connecting: { icon: "loading", tone: "info", label: "Connecting" },
  idle: { icon: "circle-large-outline", tone: "dim", label: "Not started" },
  missing: { icon: "error", tone: "error", label: "Missing" },
  needsAuthorization: { icon: "key", tone: "warning", label: "Needs authorization" },
};

const buttons: Partial<Record<GroupAction, string>> = { signIn: "Sign in", reconnect: "Reconnect", signOut: "Sign out" };

/** A family, a plugin or a server: whether it is on, how it is, and its tools one by one. */
export function ToolGroupRow({ group, act, problem }: { group: ToolGroup; act: Act; problem: string | undefined }) {
  const [open, setOpen] = useState(false);
  const { icon, tone, label } = statuses[group.status];
  const on = group.tools.filter(({ enabled }) => enabled).length;
  const all = count(group.tools.length, "tool");
  return (
    <div class="tool-group" role="group" aria-label={group.id}>
      <div class="row">
        <Switch item={group} act={act} disabled={!group.actions.includes(group.enabled ? "disable" : "enable")} />
        {(group.source === "mcp" || group.status !== "connected") && (
          <span class="status row dim">
            <Icon name={icon} tone={tone} />
            {label}
          </span>
        )}
      </div>
      <div class="tool-group-body">
        <div class="dim">{withCode(group.detail ?? group.description ?? "")}</div>
        <div class="buttons">
          {group.tools.length > 1 && (
            <button type="button" class="button link" aria-expanded={open} onClick={() => setOpen(!open)}>
              {group.enabled && on < group.tools.length ? `${on} of ${all}` : all}
              <Icon name={open ? "chevron-up" : "chevron-down"} />
            </button>
          )}
          {group.actions.map(
            (action) =>
              buttons[action] && (
                <Button key={action} look={action === "signIn" ? "primary" : "link"} onClick={() => void act(action, group.id)}>
                  {buttons[action]}
                </Button>
              ),
          )}
        </div>
        {problem && (
          <div class="problem" role="alert" ref={(shown) => shown?.scrollIntoView({ block: "nearest" })}>
            {withCode(problem)}
          </div>
        )}
        {open && group.tools.map((tool) => <Switch key={tool.id} item={tool} act={act} disabled={!group.enabled} />)}
      </div>
    </div>
  );
}

function Switch({
  item,
  act,
  disabled,
}: {
  item: { id: string; description?: string; enabled: boolean };
  act: Act;
  disabled: boolean;
}) {
  return (
    <label class="row grow" title={item.description}>
      <input
        type="checkbox"
        checked={item.enabled}
        disabled={disabled}
        onChange={() => void act(item.enabled ? "disable" : "enable", item.id)}
      />
      <span class="ellipsis">{item.id}</span>
    </label>
  );
}
