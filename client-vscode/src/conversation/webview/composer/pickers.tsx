import { useEffect, useState } from "preact/hooks";
import type { AgentChoice, Mode, NewSession, Session, SessionAction, SessionChanges } from "@protocol";
import { RemedyButton } from "../session/NoticeBanner";
import { useValue } from "../value";
import { useStore } from "../store";
import { Picker } from "./Picker";

/** The mode, agent and model of a session. */
export function SessionPickers({ session }: { session: Session }) {
  const store = useStore();
  const agents = useAgents() ?? [];
  const change = (action: SessionAction, field: keyof SessionChanges) =>
    session.actions.includes(action)
      ? (id: string) => void store.intend("lanehand/session/update", { [field]: id, session: session.id })
      : undefined;
  const { mode, model = "" } = session;
  return (
    <>
      <Picker label="Mode" current={{ id: mode, name: mode }} choices={session.modes} onPick={change("pickMode", "mode")} />
      <Picker
        label="Agent"
        current={{ id: session.agent, name: session.agentName }}
        choices={agents}
        onPick={change("switchAgent", "agent")}
      />
      {session.models.length > 0 && (
        <Picker
          label="Model"
          current={{ id: model, name: model || "Model" }}
          choices={session.models}
          onPick={change("pickModel", "model")}
        />
      )}
    </>
  );
}

/** The mode and agent of the session that the first prompt creates. */
export function NewSessionPickers({ wanted, onChange }: { wanted: NewSession; onChange: (wanted: NewSession) => void }) {
  const agents = useAgents();
  if (!agents) return null;
  if (agents.length === 0) return <RemedyButton remedy="setup" />;
  const agent = agents.find(({ id }) => id === wanted.agent) ?? agents.find((each) => each.default);
  const mode = wanted.mode ?? agent?.mode;
  return (
    <>
      {agent && mode && (
        <Picker
          label="Mode"
          current={{ id: mode, name: mode }}
          choices={agent.modes}
          onPick={(id) => onChange({ ...wanted, mode: id as Mode })}
        />
      )}
      <Picker
        label="Agent"
        current={agent ?? { id: "", name: "Agent" }}
        choices={agents}
        onPick={(id) => onChange({ ...wanted, agent: id })}
      />
    </>
  );
}

/** The installed agents. They are listed again whenever the user comes back, perhaps from installing one. */
function useAgents(): AgentChoice[] | undefined {
  const store = useStore();
  const view = useValue(store.view);
  const [agents, setAgents] = useState<AgentChoice[] | undefined>(undefined);
  useEffect(() => {
    const list = () => {
      store.host.call("lanehand/agent/list", {}).then(
        (all) => setAgents(all.filter(({ installed }) => installed)),
        // Whatever is wrong is reported by the first prompt.
        () => undefined,
      );
    };
    list();
    window.addEventListener("focus", list);
    return () => window.removeEventListener("focus", list);
  }, [view?.place?.folder, view?.connection]);
  return agents;
}
