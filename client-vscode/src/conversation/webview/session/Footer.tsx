import type { Session, SessionAction } from "@protocol";
import { Picker } from "../composer/Picker";
import { useStore } from "../store";
import type { Transcript } from "../transcript/transcript";
import { useValue } from "../value";
import { figures, quota } from "./usage";

const menu: { id: SessionAction; name: string; description: string }[] = [
  { id: "review", name: "Review", description: "Go through the changes hunk by hunk" },
  { id: "rewind", name: "Rewind", description: "Go back to before a prompt, files included" },
  { id: "fork", name: "Fork", description: "Branch off into a new session" },
  { id: "rename", name: "Rename", description: "Give the session another title" },
  { id: "compact", name: "Compact", description: "Have the agent shorten its context" },
  { id: "clear", name: "Clear", description: "Start afresh, and keep this conversation as a closed session" },
  { id: "openTerminal", name: "Open in a terminal", description: "Use the agent's own interface" },
  { id: "close", name: "Close", description: "Put the session away; nothing is deleted" },
];

/** What the session has used, and its less frequent actions. */
export function Footer({ session, transcript }: { session: Session; transcript: Transcript }) {
  const store = useStore();
  const offered = menu.filter(({ id }) => session.actions.includes(id));
  // An agent reports most of its usage as a turn ends.
  const early = useValue(transcript.count) === 0 || session.actions.includes("cancel");
  const shown = [...figures(session.usage).filter(({ unknown }) => !(early && unknown)), ...quota(session.quota ?? [])];
  return (
    <footer class="row">
      <ul class="usage plain-list grow dim" aria-label="Usage">
        {shown.map(({ text, exact }, i) => (
          <li key={i} title={exact}>
            {text}
          </li>
        ))}
      </ul>
      {offered.length > 0 && (
        <Picker
          label="Session actions"
          icon="ellipsis"
          choices={offered}
          onPick={(action) => void store.intend("act", { session: session.id, action })}
        />
      )}
    </footer>
  );
}
