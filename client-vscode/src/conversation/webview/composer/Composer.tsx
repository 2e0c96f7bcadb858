import { useState } from "preact/hooks";
import type { NewSession, Session } from "@protocol";
import { IconButton } from "../../../webview/controls";
import { attachmentKey, emptyDraft, joinDrafts } from "../../draft";
import { Footer } from "../session/Footer";
import { useValue } from "../value";
import { useStore } from "../store";
import { AttachmentChip } from "./AttachmentChip";
import { NewSessionPickers, SessionPickers } from "./pickers";
import { PromptInput } from "./PromptInput";
import { ToolsPicker } from "./ToolsPicker";

/** Where prompts are written. Without a session, the first one creates it. */
export function Composer({ session }: { session: Session | undefined }) {
  const { transcript } = useStore();
  return (
    <div class="composer">
      {(!session || session.actions.includes("prompt")) && <PromptBox session={session} />}
      {session && transcript && <Footer session={session} transcript={transcript} />}
    </div>
  );
}

function PromptBox({ session }: { session: Session | undefined }) {
  const store = useStore();
  const draft = useValue(store.draft);
  const [wanted, setWanted] = useState<NewSession>({});
  const ready = draft.text.trim() !== "";

  const send = async () => {
    if (!ready) return;
    store.edit(emptyDraft);
    store.sent.set(store.sent.value + 1);
    store.focusComposer();
    const sent = await store.intend("send", { to: session ? { session: session.id } : wanted, draft });
    if (!sent) store.edit(joinDrafts(draft, store.draft.value));
  };
  const stop = session?.actions.includes("cancel")
    ? () => void store.intend("act", { session: session.id, action: "cancel" })
    : undefined;
  const attach = () => {
    store.edit({ ...draft, text: draft.text + (/\S$/.test(draft.text) ? " @" : "@") });
    store.focusComposer();
  };
  const placeholder = stop ? "Type a follow-up" : `Ask ${session?.agentName ?? "your agent"}`;
  return (
    <div class="prompt-box">
      <div class="chips">
        {draft.attachments.map((attachment) => (
          <AttachmentChip
            key={attachmentKey(attachment)}
            attachment={attachment}
            onRemove={() => {
              store.edit({ ...draft, attachments: draft.attachments.filter((other) => other !== attachment) });
              store.focusComposer();
            }}
          />
        ))}
      </div>
      <PromptInput
        draft={draft}
        placeholder={placeholder}
        commands={session?.commands ?? []}
        onSend={() => void send()}
        onStop={stop}
      />
      <div class="toolbar">
        <div class="pickers">
          <IconButton icon="mention" label="Attach a file or the selection" onClick={attach} />
          <ToolsPicker session={session?.id} start={session ? undefined : () => store.intend("start", wanted)} />
          {session ? <SessionPickers session={session} /> : <NewSessionPickers wanted={wanted} onChange={setWanted} />}
        </div>
        {stop && <IconButton look="secondary" icon="debug-stop" label="Stop" onClick={stop} />}
        {(ready || !stop) && (
          <IconButton look="primary" icon="arrow-up" label="Send" disabled={!ready} onClick={() => void send()} />
        )}
      </div>
    </div>
  );
}
