import type { Session } from "@protocol";
import { Icon, IconButton } from "../../../webview/controls";
import { useStore } from "../store";

/** The prompts that wait for the running turn, or for one that has failed. */
export function FollowUps({ session }: { session: Session }) {
  const store = useStore();
  if (session.followUps.length === 0) return null;
  const recall = async (text: string, discard: boolean) => {
    await store.intend("lanehand/session/recall", { session: session.id, text, discard });
    store.focusComposer();
  };
  return (
    <ol class="follow-ups plain-list" aria-label="Follow-ups">
      {session.followUps.map((prompt, i) => (
        <li key={i} class="row" title={prompt.slice(0, 1000)}>
          <Icon name="indent" tone="dim" />
          <span class="grow ellipsis">{prompt.slice(0, 300)}</span>
          <span class="dim">Queued</span>
          <IconButton icon="edit" label="Edit this follow-up" onClick={() => void recall(prompt, false)} />
          <IconButton icon="close" label="Delete this follow-up" onClick={() => void recall(prompt, true)} />
        </li>
      ))}
    </ol>
  );
}
