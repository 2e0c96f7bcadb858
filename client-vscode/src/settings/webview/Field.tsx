import { useRef, useState } from "preact/hooks";
import type { SettingField, SettingsScope } from "@protocol";
import { messageOf } from "../../core/repository";
import { Button, IconButton } from "../../webview/controls";
import { useKept } from "./host";

/** Stores what `next` makes of the field's value, or removes the key, and reports whether the server took it. */
type Change = (next: (value: string[]) => string[] | undefined) => Promise<boolean>;

interface Shown {
  field: SettingField;
  scope: SettingsScope;
}

/** One setting. A value that the server refuses stays in its box, with the reason below. */
export function Field({ field, scope, save }: Shown & { save: (value: string[] | undefined) => Promise<void> }) {
  const [error, setError] = useState("");
  // Changes go one at a time, each on the result of the last, so that two quick ones to a list both hold.
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const latest = useRef(field);
  latest.current = field;
  const change: Change = (next) => {
    const saved = queue.current
      .then(() => save(next(latest.current.value)))
      .then(() => "", messageOf)
      .then((problem) => {
        setError(problem);
        return !problem;
      });
    queue.current = saved;
    return saved;
  };
  return (
    <div class={field.set ? "setting set" : "setting"} role="group" aria-label={field.title}>
      <div class="row">
        <h3>{field.title}</h3>
        <span class="key dim grow ellipsis">{field.key}</span>
        {field.set && <IconButton icon="discard" label={`Reset ${field.title}`} onClick={() => void change(() => undefined)} />}
      </div>
      {field.kind !== "switch" && <p class="dim">{field.help}</p>}
      <Control field={field} scope={scope} change={change} />
      <div class="problem" role="alert">
        {error}
      </div>
    </div>
  );
}

function Control({ field, scope, change }: Shown & { change: Change }) {
  const [value = ""] = field.value;
  const set = (text: string) => change(() => (text ? [text] : undefined));
  switch (field.kind) {
    case "switch":
      return (
        <label class="switch">
          <input
            type="checkbox"
            checked={value === "true"}
            onChange={({ currentTarget }) => void set(String(currentTarget.checked))}
          />
          <span class="dim">{field.help}</span>
        </label>
      );
    case "choice":
      return (
        <>
          <select
            class="field"
            aria-label={field.title}
            value={value}
            onChange={({ currentTarget }) => void set(currentTarget.value)}
          >
            {!field.choices?.some(({ id }) => id === value) && <option value={value}>{value || "Not set"}</option>}
            {field.choices?.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
          <p class="dim">{field.choices?.find(({ id }) => id === value)?.description}</p>
        </>
      );
    case "list":
      return <List field={field} scope={scope} change={change} />;
    default:
      return <Line label={field.title} value={value} example={field.example} commit={set} />;
  }
}

function List({ field, scope, change }: Shown & { change: Change }) {
  const [typed, setTyped] = useKept(`${scope} ${field.key}`, "");
  const replace = (item: string, text: string) =>
    change((items) => items.map((each) => (each === item ? text : each)).filter(Boolean));
  const add = async (event: Event) => {
    event.preventDefault();
    const text = typed.trim();
    if (!text) return;
    setTyped("");
    if (!(await change((items) => [...new Set([...items, text])]))) setTyped(text);
  };
  return (
    <ul class="items plain-list">
      {field.value.map((item) => (
        <li key={item} class="row">
          <Line label={`An item of ${field.title}`} value={item} commit={(text) => replace(item, text)} />
          <IconButton icon="close" label={`Remove ${item}`} onClick={() => void replace(item, "")} />
        </li>
      ))}
      <li class="row">
        <input
          class="field code"
          aria-label={`Add to ${field.title}`}
          placeholder={field.example}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && void add(event)}
        />
        <Button disabled={!typed.trim()} onClick={(event) => void add(event)}>
          Add
        </Button>
      </li>
    </ul>
  );
}

/** A line of text that is stored on Enter, or on leaving it. */
function Line({
  label,
  value,
  example,
  commit,
}: {
  label: string;
  value: string;
  example?: string;
  commit: (text: string) => Promise<boolean>;
}) {
  const [typed, setTyped] = useState<string | undefined>(undefined);
  return (
    <input
      class="field code"
      aria-label={label}
      placeholder={example}
      value={typed ?? value}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      onChange={({ currentTarget }) => void commit(currentTarget.value.trim()).then((saved) => saved && setTyped(undefined))}
    />
  );
}
