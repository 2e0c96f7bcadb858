import type { Todo, TodoStatus } from "@protocol";
import { Icon } from "../../../webview/controls";

const looks: Record<TodoStatus, { icon: string; tone: string; label: string }> = {
  pending: { icon: "circle-large-outline", tone: "dim", label: "Next" },
  active: { icon: "loading", tone: "info", label: "In progress" },
  stalled: { icon: "warning", tone: "warning", label: "Stalled" },
  done: { icon: "pass-filled", tone: "good", label: "Done" },
};

/** The agent's own list: a segment for each item and the one in hand, unfolding to all of them. */
export function TodoStrip({ todos }: { todos: Todo[] }) {
  if (todos.length === 0) return null;
  const first = (status: TodoStatus) => todos.find((todo) => todo.status === status);
  const current = first("stalled") ?? first("active") ?? first("pending");
  const done = todos.filter(({ status }) => status === "done").length;
  const { icon, tone, label } = looks[current?.status ?? "done"];
  const headline = current ? (current.status === "active" ? current.text : `${label}: ${current.text}`) : "All done";
  return (
    <details class="todos" aria-label="Todo list">
      <summary>
        <span class="row">
          <Icon name={icon} tone={tone} />
          <span class="grow ellipsis" title={headline}>
            {headline}
          </span>
          <span class="dim">
            {done} of {todos.length}
          </span>
          <Icon name="chevron-down" tone="dim fold" />
        </span>
        <span class="segments" aria-hidden="true">
          {todos.map(({ status }, i) => (
            <span key={i} class={status} />
          ))}
        </span>
      </summary>
      <ol class="plain-list">
        {todos.map(({ text, status }, i) => (
          <li key={i} class={status}>
            <Icon name={looks[status].icon} tone={looks[status].tone} />
            <span class="spoken">{status}: </span>
            {text}
          </li>
        ))}
      </ol>
    </details>
  );
}
