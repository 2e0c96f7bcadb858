import { Icon } from "../../../webview/controls";

/** The prompts that wait for the running turn. */
export function FollowUps({ prompts }: { prompts: string[] }) {
  if (prompts.length === 0) return null;
  return (
    <ol class="follow-ups plain-list" aria-label="Follow-ups">
      {prompts.map((prompt, i) => (
        <li key={i} class="row" title={prompt.slice(0, 1000)}>
          <Icon name="indent" tone="dim" />
          <span class="grow ellipsis">{prompt.slice(0, 300)}</span>
          <span class="dim">Queued</span>
        </li>
      ))}
    </ol>
  );
}
