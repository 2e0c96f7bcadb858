import type { CancellationToken } from "vscode";
import type { Events, Methods, Session, State } from "@protocol";
import { Signal } from "./signal";

/** One workspace folder's line to its repository's daemon, and the state that the daemon last told it. */
export class Repository {
  /** Absent until the first snapshot arrives. */
  state?: State;
  /** Why there is no snapshot. */
  failure?: string;

  private readonly changed = new Signal();
  readonly onDidChange = this.changed.event;

  /** Events that arrive while a snapshot is on its way, which may or may not include them. */
  private backlog?: Numbered[];

  constructor(
    /** The URI of the workspace folder. */
    readonly folder: string,
    readonly name: string,
    private readonly send: (method: string, params: object, cancel?: CancellationToken) => Promise<unknown>,
  ) {}

  request<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
    cancel?: CancellationToken,
  ): Promise<Methods[M]["result"]> {
    return this.send(method, { ...params, folder: this.folder }, cancel) as Promise<Methods[M]["result"]>;
  }

  session(id: string | undefined): Session | undefined {
    return this.state?.sessions.find((session) => session.id === id);
  }

  /** Takes a new snapshot. Of two loads that overlap, the later wins. */
  async load(): Promise<void> {
    const backlog: Numbered[] = (this.backlog = []);
    const [snapshot] = await Promise.allSettled([this.request("lanehand/state", {})]);
    if (this.backlog !== backlog) return;
    this.backlog = undefined;
    if (snapshot.status === "fulfilled") {
      this.state = backlog.reduce(advance, snapshot.value);
      this.failure = undefined;
    } else {
      this.state = undefined;
      this.failure = messageOf(snapshot.reason);
    }
    this.changed.fire();
  }

  apply(event: Numbered): void {
    if (this.backlog) {
      this.backlog.push(event);
    } else if (this.state && event.seq > this.state.seq) {
      this.state = advance(this.state, event);
      this.changed.fire();
    }
  }
}

/** An event with its number. */
interface Numbered<E extends keyof Events = keyof Events> {
  name: E;
  seq: number;
  payload: Events[E];
}

/** How each event that is part of the state changes it. */
export const reducers: { [E in keyof Events]?: (state: State, payload: Events[E]) => Partial<State> } = {
  "lanehand/sessionChanged": (state, session) => ({ sessions: upsert(state.sessions, session) }),
  "lanehand/questionsChanged": (_, { questions }) => ({ questions }),
};

function advance<E extends keyof Events>(state: State, event: Numbered<E>): State {
  if (event.seq <= state.seq) return state;
  return { ...state, ...reducers[event.name]?.(state, event.payload), seq: event.seq };
}

function upsert<T extends { id: string }>(items: T[], item: T): T[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index < 0 ? [...items, item] : items.with(index, item);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
