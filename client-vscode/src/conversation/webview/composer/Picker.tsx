import { useState } from "preact/hooks";
import type { Choice } from "@protocol";
import { Icon } from "../../../webview/controls";
import { useListbox } from "./Listbox";

interface Props<Id extends string> {
  label: string;
  icon?: string;
  /** The id of the present choice, and what to call it if it is not among them. */
  current?: { id: string; name: string };
  choices: (Choice & { id: Id })[];
  /** Absent when the choice cannot be changed now. */
  onPick: ((id: Id) => void) | undefined;
}

export function Picker<Id extends string>({ label, icon, current, choices, onPick }: Props<Id>) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  const items = choices.map(({ id, name, description }) => ({
    name,
    description,
    icon: current && (id === current.id ? "check" : "blank"),
    pick: () => {
      close();
      if (id !== current?.id) onPick?.(id);
    },
  }));
  const at = choices.findIndex(({ id }) => id === current?.id);
  const { list, steer, owner } = useListbox(label, open ? items : [], close, Math.max(at, 0));
  const name = choices[at]?.name ?? current?.name;
  const onKeyDown = (event: KeyboardEvent) => {
    if (!steer(event) && (event.key === "ArrowDown" || event.key === "ArrowUp")) setOpen(true);
  };
  return (
    <>
      <button
        type="button"
        class="button quiet picker"
        role="combobox"
        aria-label={label}
        aria-expanded={open}
        title={name ? `${label}: ${name}` : label}
        disabled={!onPick || choices.length === 0}
        {...owner}
        onClick={() => setOpen(!open)}
        onKeyDown={onKeyDown}
        onBlur={close}
      >
        {icon && <Icon name={icon} />}
        {name && <span class="ellipsis">{name}</span>}
        {name && <Icon name="chevron-down" />}
      </button>
      {list}
    </>
  );
}
