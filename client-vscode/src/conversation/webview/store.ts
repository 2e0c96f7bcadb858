import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Link, Transcript as Entries } from "@protocol";
import { messageOf } from "../../core/repository";
import type { Host } from "../../webview/host";
import type { Intents, Pushes, View } from "../bridge";
import { DraftCopy } from "./composer/draftCopy";
import { FileFinder } from "./markdown/fileFinder";
import { Value } from "./value";
import { Transcript } from "./transcript/transcript";

/** Store holds what the page shows, and carries its intents to the extension. */
export class Store {
  readonly view = new Value<View | undefined>(undefined);
  /** Why the last intent failed, and how to try it again. */
  readonly failure = new Value<{ text: string; retry: () => unknown } | undefined>(undefined);
  /** Why what is typed has not reached the daemon yet. */
  readonly unsaved = new Value("");
  /** The index of the tool call that is open beside the conversation. */
  readonly detail = new Value<number | undefined>(undefined);
  /** Goes up whenever the cursor should go to the composer. */
  readonly focus = new Value(0);
  /** Goes up with each prompt sent. */
  readonly sent = new Value(0);
  readonly toolsOpen = new Value(false);
  /** Goes up when the tools picker is out of date. */
  readonly toolChanges = new Value(0);
  readonly files = new FileFinder((paths) => this.host.call("findFiles", { dir: this.dir, paths }));
  transcript: Transcript | undefined;
  /** Each draft that the page has shown. One that is not saved yet outlives a change of session here. */
  private readonly drafts = new Map<string, DraftCopy>();

  constructor(readonly host: Host<Intents, Pushes>) {
    host.on("view", (view) => this.show(view));
    host.on("entries", (entries) => this.receive(entries));
    host.on("draft", (draft) => this.draftOf(draft.session).receive(draft));
    host.on("focus", () => this.focusComposer());
    host.on("toolsChanged", () => this.toolChanges.set(this.toolChanges.value + 1));
    host.start();
  }

  /** Sends an intent, and reports whether it succeeded. A failure is shown above the composer. */
  intend<M extends keyof Intents>(method: M, params: Intents[M]["params"]): Promise<boolean> {
    return this.attempt(() => this.host.call(method, params));
  }

  async attempt(work: () => Promise<unknown>): Promise<boolean> {
    this.failure.set(undefined);
    try {
      await work();
      return true;
    } catch (error) {
      this.failure.set({ text: messageOf(error), retry: () => this.attempt(work) });
      return false;
    }
  }

  open(link: Link): Promise<boolean> {
    return this.intend("open", { dir: this.dir, link });
  }

  /** The draft of a session of the folder on show, by default of the session on show. */
  draftOf(session = this.view.value?.place?.session ?? ""): DraftCopy {
    const { folder } = this.host;
    const key = `${folder} ${session}`;
    const copy =
      this.drafts.get(key) ??
      new DraftCopy(session, {
        get: () => this.host.call("lanehand/draft/get", { session }, folder),
        set: (draft) => this.host.call("lanehand/draft/set", draft, folder),
        onTrouble: (error) => this.unsaved.set(error ? `What you have typed is not saved yet: ${messageOf(error)}` : ""),
      });
    this.drafts.set(key, copy);
    return copy;
  }

  focusComposer(): void {
    this.focus.set(this.focus.value + 1);
  }

  /** A path as people read it: relative to the session's folder when it is inside. */
  shortPath(path: string): string {
    const { dir } = this;
    return dir && path.startsWith(dir) && /[\\/]/.test(path.charAt(dir.length)) ? path.slice(dir.length + 1) : path;
  }

  private get dir(): string {
    return this.view.value?.dir ?? "";
  }

  private show(view: View): void {
    const before = this.view.value;
    const moved = placeKey(before) !== placeKey(view);
    this.host.folder = view.place?.folder ?? "";
    if (view.place) this.host.remember(view.place);
    if (moved) {
      this.failure.set(undefined);
      this.files.forget();
    }
    if (moved || before?.session?.epoch !== view.session?.epoch) {
      this.detail.set(undefined);
      this.transcript = view.session && this.read(view.session.id);
    } else if (before?.connection !== view.connection) {
      this.transcript?.refresh();
    }
    // An answer whose question has gone becomes part of the prompt.
    const asked = (shown?: View) => shown?.questions.map(({ id }) => id).join();
    if (view.place && (moved || before?.connection !== view.connection || asked(before) !== asked(view)))
      this.draftOf(view.place.session ?? "").refresh();
    this.view.set(view);
  }

  private read(session: string): Transcript {
    return new Transcript(async (range) => {
      const { entries } = await this.host.call("lanehand/session/entries", { session, ...range });
      return entries;
    });
  }

  private receive({ session, epoch, entries }: Entries): void {
    const shown = this.view.value?.session;
    if (shown?.id === session && shown.epoch === epoch) this.transcript?.apply(entries);
  }
}

function placeKey(view: View | undefined): string {
  return JSON.stringify([view?.place?.folder, view?.place?.session, view?.session?.id]);
}

export const StoreContext = createContext<Store | undefined>(undefined);

export function useStore(): Store {
  const store = useContext(StoreContext);
  if (!store) throw new Error("A component was rendered outside the conversation.");
  return store;
}
