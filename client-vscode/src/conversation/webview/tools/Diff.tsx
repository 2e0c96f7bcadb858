import type { FileDiff } from "@protocol";
import { Icon, IconButton } from "../../../webview/controls";
import { visible } from "../../../core/words";
import { FileReference } from "../markdown/links";
import { useStore } from "../store";
import { OpenAll } from "./LongText";

const mostLines = 1000;
const longestLine = 2000;
const lineKinds: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "range", "\\": "range" };

/** An edit as the agent describes it. */
export function Diff({ diff }: { diff: FileDiff }) {
  const store = useStore();
  const path = store.shortPath(diff.path);
  const { patch } = diff;
  const lines = patch.replace(/\r?\n$/, "").split(/\r?\n/, mostLines + 1);
  const cut = lines.length > mostLines || lines.some((line) => line.length > longestLine);
  const firstLine = Number(/^@@ \S+ \+(\d+)/.exec(patch)?.[1]) || undefined;
  return (
    <figure class="diff">
      <figcaption class="row">
        <Icon name="diff" tone="dim" />
        <span class="grow">
          <FileReference file={{ path: diff.path, line: firstLine }}>{visible(path)}</FileReference>
        </span>
        <DiffStat diffs={[diff]} />
        <IconButton
          icon="go-to-file"
          label="Open this diff in an editor"
          onClick={() => void store.intend("openText", { title: `${path}.diff`, text: patch })}
        />
      </figcaption>
      <pre>
        {lines.slice(0, mostLines).map((line, i) => (
          <div key={i} class={lineKinds[line.charAt(0)]}>
            {visible(line.slice(0, longestLine)) || " "}
          </div>
        ))}
      </pre>
      {cut && <OpenAll title={`${path}.diff`} text={diff.patch} />}
    </figure>
  );
}

/** How many lines the edits add and remove. */
export function DiffStat({ diffs }: { diffs: FileDiff[] }) {
  const count = (side: "added" | "removed") => diffs.reduce((sum, diff) => sum + (diff[side] ?? 0), 0);
  if (count("added") + count("removed") === 0) return null;
  return (
    <span class="diff-stat">
      <span class="plus">+{count("added")}</span> <span class="minus">−{count("removed")}</span>
    </span>
  );
}
