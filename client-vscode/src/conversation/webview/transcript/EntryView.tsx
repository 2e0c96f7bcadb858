import { useState } from "preact/hooks";
import type { Entry, EntryKind } from "@protocol";
import { Button, Icon, IconButton } from "../../../webview/controls";
import { AttachmentChip } from "../composer/AttachmentChip";
import { CopyButton } from "../CopyButton";
import { Markdown } from "../markdown/Markdown";
import { NoticeBanner } from "../session/NoticeBanner";
import { useStore } from "../store";
import { ToolCard } from "../tools/ToolCard";
import { useValue } from "../value";

const speakers: Record<EntryKind, string> = {
  prompt: "You",
  message: "Agent",
  thought: "Thinking",
  tool: "Tool call",
  notice: "Notice",
};

export function EntryView({ entry }: { entry: Entry }) {
  return (
    <article
      class={`entry ${entry.kind}`}
      tabIndex={-1}
      aria-label={speakers[entry.kind]}
      aria-posinset={entry.index}
      aria-setsize={-1}
    >
      <Body entry={entry} />
    </article>
  );
}

function Body({ entry }: { entry: Entry }) {
  const text = entry.text ?? "";
  const rest = entry.cut && <ShowAll entry={entry} />;
  switch (entry.kind) {
    case "prompt":
      return (
        <>
          <div class="prompt-text">{text}</div>
          {rest}
          <div class="chips">
            {entry.attachments?.map((attachment, i) => (
              <AttachmentChip key={i} attachment={attachment} />
            ))}
          </div>
          {!entry.midway && <TurnActions turn={entry.turn} />}
        </>
      );
    case "message":
      return (
        <>
          <Markdown text={text} />
          {entry.cut ? rest : <CopyButton label="Copy message" text={text} />}
        </>
      );
    case "thought":
      return <Thought text={text}>{rest}</Thought>;
    case "tool":
      return entry.tool ? <ToolCard index={entry.index} tool={entry.tool} /> : null;
    case "notice":
      return (
        <>
          <NoticeBanner level={entry.level ?? "info"} text={text} remedy={entry.remedy} />
          {rest}
        </>
      );
  }
}

/** The ways back to the moment before a prompt. */
function TurnActions({ turn }: { turn: number }) {
  const store = useStore();
  const session = useValue(store.view)?.session;
  const offer = (action: "rewind" | "fork", icon: string, label: string) =>
    session?.actions.includes(action) && (
      <IconButton icon={icon} label={label} onClick={() => void store.intend(action, { session: session.id, turn })} />
    );
  return (
    <div class="turn-actions buttons">
      {offer("rewind", "discard", "Rewind to before this prompt")}
      {offer("fork", "repo-forked", "Fork from before this prompt")}
    </div>
  );
}

function Thought({ text, children }: { text: string; children: preact.ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="row dim">
        <Icon name={open ? "chevron-down" : "chevron-right"} />
        Thinking
        {!open && <span class="gist ellipsis">{text.slice(0, 200).replace(/[*`#]/g, "")}</span>}
      </summary>
      {open && (
        <>
          <Markdown text={text} />
          {children}
        </>
      )}
    </details>
  );
}

/** An entry can run to many megabytes, which an editor shows better than a page. */
function ShowAll({ entry }: { entry: Entry }) {
  const store = useStore();
  const open = () => {
    const session = store.view.value?.session?.id;
    if (session) void store.intend("openEntry", { session, index: entry.index });
  };
  return (
    <Button look="link" icon="go-to-file" onClick={open}>
      {entry.kind === "prompt" ? "Open the whole prompt" : "Cut short. Open all of it"}
    </Button>
  );
}
