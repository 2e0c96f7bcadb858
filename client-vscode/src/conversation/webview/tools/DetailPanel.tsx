import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import stripAnsi from "strip-ansi";
import type { Entry, Link, ToolCall } from "@protocol";
import { messageOf } from "../../../core/repository";
import { Banner, Button, IconButton } from "../../../webview/controls";
import { CopyButton } from "../CopyButton";
import { useValue } from "../value";
import { useStore } from "../store";
import { pageOf, type Transcript } from "../transcript/transcript";
import { usePage } from "../transcript/usePage";
import { ArgumentList } from "./ArgumentList";
import { Diff } from "./Diff";
import { LongText } from "./LongText";
import { Status, ToolIcon } from "./ToolCard";

interface Props {
  transcript: Transcript;
  index: number;
  /** Absent in an editor tab, which has its own way to close. */
  onClose?: () => void;
}

/** All of one tool call. It follows the call while that runs. */
export function DetailPanel({ transcript, index, onClose }: Props) {
  const shown = usePage(transcript, pageOf(index)).find((entry) => entry.index === index);
  const { whole, note } = useWhole(shown);
  const error = useValue(transcript.error);
  const known = useValue(transcript.count) !== undefined;
  const tool = (whole ?? shown)?.tool;
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (onClose) panel.current?.focus();
  }, []);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") onClose?.();
  };
  return (
    <aside ref={panel} class="detail" tabIndex={-1} aria-label="Tool call details" onKeyDown={onKeyDown}>
      <header class="row">
        {tool && <ToolIcon tool={tool} />}
        <h2 class="grow">{tool && (tool.title || tool.name)}</h2>
        {tool && <Status status={tool.status} />}
        {onClose && <IconButton icon="close" label="Close details" onClick={onClose} />}
      </header>
      <div class="detail-body" tabIndex={0}>
        {error && <Banner level="error" text={error} />}
        {note && <Banner level="info" text={note} />}
        {tool ? <Sections tool={tool} /> : known && <p class="dim">This tool call is not in the conversation.</p>}
      </div>
    </aside>
  );
}

/** Fetches a cut entry whole: on opening, and again when its status changes rather than with every line of output. */
function useWhole(entry: Entry | undefined): { whole?: Entry; note?: string } {
  const store = useStore();
  const [fetched, setFetched] = useState<{ whole?: Entry; note?: string }>({});
  const status = entry?.tool?.status;
  useEffect(() => {
    const session = store.view.value?.session?.id;
    if (!entry?.cut || !session) return undefined;
    let current = true;
    setFetched({ note: "Reading all of this call…" });
    void store.host
      .call("lanehand/session/entry", { session, index: entry.index })
      .then(
        (whole) => ({ whole }),
        (error: unknown) => ({ note: `Only the start is shown: ${messageOf(error)}` }),
      )
      .then((result) => {
        if (current) setFetched(result);
      });
    return () => {
      current = false;
    };
  }, [entry?.cut, status, status === "running" ? 0 : entry?.version]);
  return entry?.cut ? fetched : {};
}

function Sections({ tool }: { tool: ToolCall }) {
  const { input, output, diffs = [], links = [] } = tool;
  return (
    <>
      <p class="dim">
        <code>{tool.name}</code> {tool.decision}
      </p>
      {diffs.length > 0 && (
        <Section title="Changes">
          {diffs.map((diff, i) => (
            <Diff key={i} diff={diff} />
          ))}
        </Section>
      )}
      <Section title="Input" copy={input}>
        {input ? <ArgumentList input={input} /> : <div class="dim">No arguments</div>}
      </Section>
      {links.length > 0 && (
        <Section title="Results">
          <ul class="plain-list">
            {links.map((link, i) => (
              <Result key={i} link={link} />
            ))}
          </ul>
        </Section>
      )}
      <Section title="Output" copy={output}>
        {output ? <LongText title="output.log" text={output} clean={stripAnsi} /> : <div class="dim">No output</div>}
      </Section>
    </>
  );
}

function Section({ title, copy, children }: { title: string; copy?: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <div class="row">
        <h3 class="grow dim">{title}</h3>
        {copy && <CopyButton label={`Copy ${title.toLowerCase()}`} text={copy} />}
      </div>
      {children}
    </section>
  );
}

function Result({ link }: { link: Link }) {
  const store = useStore();
  const icon = link.path ? "file" : link.task ? "tasklist" : "link-external";
  const file = link.path && store.shortPath(link.path) + (link.line ? `:${link.line}` : "");
  const target = file ?? link.task ?? link.url;
  const title = store.shortPath(link.title);
  const named = title !== "" && !target?.startsWith(title);
  return (
    <li class="row">
      <Button look="link" icon={icon} title={target} onClick={() => void store.open(link)}>
        {named ? title : target}
      </Button>
      {named && <span class="grow dim ellipsis">{target}</span>}
    </li>
  );
}
