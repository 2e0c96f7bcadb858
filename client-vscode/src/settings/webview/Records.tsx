import { Banner, Button, Icon } from "../../webview/controls";
import { host, useAnswer } from "./host";

/** The rules that an answer of "always" stored. */
export function Grants({ refreshes }: { refreshes: number }) {
  const { answer: grants, setAnswer, error, fail } = useAnswer(() => host.call("lanehand/grant/list", {}), refreshes);
  return (
    <>
      {error && <Banner level="error" text={error} />}
      <p class="dim">
        {grants?.length === 0
          ? "No rules are remembered. You can add one when an agent asks for permission."
          : "Agents do these without asking."}
      </p>
      <ul class="records plain-list">
        {grants?.map(({ id, rule, session }) => (
          <li key={id} class="row">
            <span class="grow">
              <code>{rule}</code>
            </span>
            <span class="dim">{session ? `Session ${session}` : "This project"}</span>
            <Button
              title={`Forget ${rule}`}
              onClick={() => void host.call("lanehand/grant/forget", { id }).then(setAnswer, fail)}
            >
              Forget
            </Button>
          </li>
        ))}
      </ul>
    </>
  );
}

/** What was allowed and denied, and by whom or by which rule. */
export function Decisions({ refreshes }: { refreshes: number }) {
  const { answer: decisions, error } = useAnswer(() => host.call("lanehand/decision/list", {}), refreshes);
  return (
    <>
      {error && <Banner level="error" text={error} />}
      <p class="dim">
        {decisions?.length === 0 ? "Nothing has been allowed or denied yet." : "The latest decisions, newest first."}
      </p>
      <ul class="records plain-list">
        {decisions?.toReversed().map(({ session, time, action, allowed, by, note }, i) => (
          <li key={i} class="row">
            <Icon name={allowed ? "check" : "circle-slash"} tone={allowed ? "good" : "error"} />
            <div class="grow">
              {action}
              <div class="dim">
                {allowed ? "Allowed" : "Denied"} by {by}
                {note && `: ${note}`}
              </div>
            </div>
            <span class="when dim">
              {session} · {new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" })}
            </span>
          </li>
        ))}
      </ul>
    </>
  );
}
