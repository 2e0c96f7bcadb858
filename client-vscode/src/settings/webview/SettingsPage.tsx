import { Form } from "./Form";
import { useKept } from "./host";
import { Decisions, Grants } from "./Records";

const tabs = ["User", "Project", "Remembered rules", "History"] as const;

const steps: Partial<Record<string, number>> = { ArrowLeft: tabs.length - 1, ArrowRight: 1 };

export function SettingsPage({ name, refreshes }: { name: string; refreshes: number }) {
  const [at, setAt] = useKept("tab", 0);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = steps[event.key];
    if (!step) return;
    const next = (at + step) % tabs.length;
    setAt(next);
    document.getElementById(`tab-${next}`)?.focus();
  };
  const tab = tabs[at];
  return (
    <main>
      <h1>
        Lanehand settings <span class="dim">{name}</span>
      </h1>
      <div role="tablist" aria-label="Settings" onKeyDown={onKeyDown}>
        {tabs.map((title, i) => (
          <button
            key={title}
            id={`tab-${i}`}
            type="button"
            role="tab"
            aria-selected={i === at}
            tabIndex={i === at ? 0 : -1}
            onClick={() => setAt(i)}
          >
            {title}
          </button>
        ))}
      </div>
      <div key={at} role="tabpanel" aria-labelledby={`tab-${at}`}>
        {tab === "User" && <Form scope="user" refreshes={refreshes} />}
        {tab === "Project" && <Form scope="project" refreshes={refreshes} />}
        {tab === "Remembered rules" && <Grants refreshes={refreshes} />}
        {tab === "History" && <Decisions refreshes={refreshes} />}
      </div>
    </main>
  );
}
