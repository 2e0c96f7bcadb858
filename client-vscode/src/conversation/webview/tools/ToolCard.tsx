import type { ToolCall, ToolStatus } from "@protocol";
import { Icon } from "../../../webview/controls";
import { useValue } from "../value";
import { useStore } from "../store";
import { summarize } from "./arguments";
import { DiffStat } from "./Diff";

/** A view narrower than this, in pixels, has no room for a panel, which then opens in the editor beside it. */
const roomForPanel = 680;

export function ToolCard({ index, tool }: { index: number; tool: ToolCall }) {
  const store = useStore();
  const open = useValue(store.detail) === index;
  const summary = summarize(tool.input ?? "", (path) => store.shortPath(path));
  const toggle = () => {
    const session = store.view.value?.session?.id;
    if (window.innerWidth >= roomForPanel) store.detail.set(open ? undefined : index);
    else if (session) void store.intend("showDetail", { session, index });
  };
  return (
    <button type="button" class="card" aria-expanded={open} onClick={toggle}>
      <span class="row">
        <ToolIcon tool={tool} />
        <span class="card-title grow ellipsis">{tool.title || tool.name}</span>
        <DiffStat diffs={tool.diffs ?? []} />
        <Status status={tool.status} />
      </span>
      <span class="card-arguments ellipsis dim">
        {tool.title && tool.name !== tool.title && <span class="card-name">{tool.name} </span>}
        {summary}
      </span>
      {tool.status === "denied" && <span class="card-decision dim">{tool.decision}</span>}
    </button>
  );
}

const kindIcons: Partial<Record<string, string>> = {
  read: "eye",
  edit: "edit",
  delete: "trash",
  move: "arrow-right",
  search: "search",
  execute: "terminal",
  think: "lightbulb",
  fetch: "globe",
  mcp: "plug",
};

export function ToolIcon({ tool }: { tool: ToolCall }) {
  return <Icon name={kindIcons[tool.kind] ?? "tools"} tone="dim" />;
}

const statuses: Record<ToolStatus, { icon: string; tone: string; label: string }> = {
  pending: { icon: "circle-large-outline", tone: "dim", label: "Pending" },
  running: { icon: "loading", tone: "info", label: "Running" },
  done: { icon: "check", tone: "good", label: "Done" },
  failed: { icon: "error", tone: "error", label: "Failed" },
  denied: { icon: "circle-slash", tone: "warning", label: "Denied" },
  cancelled: { icon: "circle-slash", tone: "dim", label: "Cancelled" },
};

export function Status({ status }: { status: ToolStatus }) {
  const { icon, tone, label } = statuses[status];
  return (
    <span class="status row" title={label}>
      <Icon name={icon} tone={tone} />
      <span class="status-label">{label}</span>
    </span>
  );
}
