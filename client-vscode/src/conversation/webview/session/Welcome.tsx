import type { ComponentChildren } from "preact";
import type { Session } from "@protocol";
import { Icon } from "../../../webview/controls";
import type { View } from "../../bridge";
import { useStore } from "../store";

/** Shown while no session is: what to do first, and the sessions to go back to. */
export function Welcome({ view }: { view: View }) {
  const store = useStore();
  return (
    <Empty
      icon="comment-discussion"
      title="Start a session"
      text="Say what you want done. You review every change before it is committed."
    >
      <Keys />
      {view.recent.length > 0 && (
        <nav class="recent" aria-label="Recent sessions">
          {view.recent.map(({ id, title, agentName }) => (
            <button key={id} type="button" class="card row" onClick={() => void store.intend("show", { session: id })}>
              <Icon name="history" tone="dim" />
              <span class="grow ellipsis">{title}</span>
              <span class="dim">{agentName}</span>
            </button>
          ))}
        </nav>
      )}
    </Empty>
  );
}

/** Shown in a session with no entries. */
export function Hints({ session }: { session: Session }) {
  if (!session.actions.includes("prompt")) return null;
  const mode = session.modes.find(({ id }) => id === session.mode);
  return (
    <Empty
      icon="comment-discussion"
      title={`Ask ${session.agentName}`}
      text={mode?.description ? `${mode.name} mode. ${mode.description}` : ""}
    >
      <Keys />
    </Empty>
  );
}

export function Empty({
  icon,
  title,
  text,
  children,
}: {
  icon: string;
  title: string;
  text: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={icon} tone="dim" />
      <h1>{title}</h1>
      <p class="dim">{text}</p>
      {children}
    </div>
  );
}

function Keys() {
  return (
    <dl class="keys dim">
      <dt>
        <kbd>@</kbd>
      </dt>
      <dd>attach a file or the selection</dd>
      <dt>
        <kbd>/</kbd>
      </dt>
      <dd>the agent's commands</dd>
    </dl>
  );
}
