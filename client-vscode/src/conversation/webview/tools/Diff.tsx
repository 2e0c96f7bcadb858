import type { FileDiff } from "@protocol";
import { Icon } from "../../../webview/controls";
import { visible } from "../../../core/words";
import { FileReference } from "../markdown/links";
import { useStore } from "../store";
import { OpenAll } from "./LongText";

const mostLines = 1000;
const longestLine = 2000;
const lineKinds: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "range", "\\": "range" };

/** An edit as the agent describes it. */
export function Diff({ diff }: { diff: FileDiff }) {
  const path = useStore().shortPath(diff.path);
  // The diff of a fragment counts from 1, wherever in the file that is.
  const patch = diff.patch.replace(/^@@ -[01]\b.*\n/, "");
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
  if (diffs.length === 0) return null;
  const count = (marker: RegExp) => diffs.reduce((sum, { patch }) => sum + (patch.match(marker)?.length ?? 0), 0);
  return (
    <span class="diff-stat">
      <span class="plus">+{count(/^\+/gm)}</span> <span class="minus">−{count(/^-/gm)}</span>
    </span>
  );
}
