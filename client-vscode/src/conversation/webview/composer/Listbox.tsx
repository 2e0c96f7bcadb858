import { useId, useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "../../../webview/controls";

export interface Item {
  name: string;
  description?: string;
  icon?: string;
  pick: () => void;
}

/** A list that pops up over the composer, and is steered from a control that keeps the focus. */
export function useListbox(label: string, items: Item[], close: () => void, initial = 0) {
  const id = useId();
  const [moved, setMoved] = useState<number | undefined>(undefined);
  const open = items.length > 0;
  const active = Math.min(moved ?? initial, items.length - 1);
  useLayoutEffect(() => setMoved(undefined), [items.map(({ name }) => name).join("\n")]);
  useLayoutEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);

  /** Handles a key meant for the list, and reports whether it was one. */
  const steer = (event: KeyboardEvent): boolean => {
    if (!open || event.shiftKey) return false;
    if (event.key === "ArrowDown") setMoved((active + 1) % items.length);
    else if (event.key === "ArrowUp") setMoved((active + items.length - 1) % items.length);
    else if (event.key === "Enter") items[active]?.pick();
    else if (event.key === "Escape") close();
    else return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  };
  const list = open && (
    <ul id={id} class="popup plain-list" role="listbox" aria-label={label} tabIndex={-1} onMouseDown={keepFocus}>
      {items.map(({ name, description, icon, pick }, i) => (
        <li key={i} id={`${id}-${i}`} role="option" aria-selected={i === active} onClick={pick}>
          {icon && <Icon name={icon} />}
          <span class="grow">
            <span class="option-name">{name}</span> <span class="option-description">{description}</span>
          </span>
        </li>
      ))}
    </ul>
  );
  const owner = open ? { "aria-controls": id, "aria-activedescendant": `${id}-${active}` } : {};
  return { list, steer, owner, active: items[active] };
}

function keepFocus(event: MouseEvent): void {
  event.preventDefault();
}
