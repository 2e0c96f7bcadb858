import { useState } from "preact/hooks";
import type { NewSession, Session } from "@protocol";
import { IconButton } from "../../../webview/controls";
import { attachmentKey, noWords } from "../../draft";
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
  const copy = store.draftOf();
  const draft = useValue(copy.draft);
  const [wanted, setWanted] = useState<NewSession>({});
  const ready = draft.text.trim() !== "";

  const deliver = async (queue: boolean) => {
    const to = session ? { session: session.id } : wanted;
    const sent = await copy.sendWords((words) => store.host.call("send", { to, words, queue }));
    if (session) return;
    // What was typed while the session was being created belongs to it.
    store.draftOf(sent.session).add(copy.draft.value);
    copy.edit(noWords);
  };
  const send = (queue: boolean) => {
    if (!ready) return;
    store.sent.set(store.sent.value + 1);
    store.focusComposer();
    void store.attempt(() => deliver(queue));
  };
  const stop = session?.actions.includes("cancel")
    ? () => void store.intend("act", { session: session.id, action: "cancel" })
    : undefined;
  const attach = () => {
    copy.edit({ text: draft.text + (/\S$/.test(draft.text) ? " @" : "@") });
    store.focusComposer();
  };
  const whileWorking = session?.steers ? "Steer it now, or queue with Alt+Enter" : "Type a follow-up";
  const placeholder = stop ? whileWorking : `Ask ${session?.agentName ?? "your agent"}`;
  return (
    <div class="prompt-box">
      <div class="chips">
        {draft.attachments.map((attachment) => (
          <AttachmentChip
            key={attachmentKey(attachment)}
            attachment={attachment}
            onRemove={() => {
              copy.edit({ attachments: draft.attachments.filter((other) => other !== attachment) });
              store.focusComposer();
            }}
          />
        ))}
      </div>
      <PromptInput copy={copy} placeholder={placeholder} commands={session?.commands ?? []} onSend={send} onStop={stop} />
      <div class="toolbar">
        <div class="pickers">
          <IconButton icon="mention" label="Attach a file or the selection" onClick={attach} />
          <ToolsPicker session={session?.id} start={session ? undefined : () => store.intend("start", wanted)} />
          {session ? <SessionPickers session={session} /> : <NewSessionPickers wanted={wanted} onChange={setWanted} />}
        </div>
        {stop && <IconButton look="secondary" icon="debug-stop" label="Stop" onClick={stop} />}
        {ready && session?.steers && <IconButton icon="indent" label="Queue for after this turn" onClick={() => send(true)} />}
        {(ready || !stop) && (
          <IconButton look="primary" icon="arrow-up" label="Send" disabled={!ready} onClick={() => send(false)} />
        )}
      </div>
    </div>
  );
}
