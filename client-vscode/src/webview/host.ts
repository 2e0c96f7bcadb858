import type { Api, Call, Message } from "./channel";

declare function acquireVsCodeApi(): {
  postMessage(call: Call | "ready"): void;
  getState(): unknown;
  setState(state: unknown): void;
};

/** Host is a page's line to the extension. */
export class Host<Methods extends Api<Methods>, Events> {
  /** Goes with every call, so that a click meant for one repository never reaches another. */
  folder = "";
  private readonly editor = acquireVsCodeApi();
  private readonly calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private readonly listeners = new Map<keyof Events, (payload: never) => void>();
  private lastId = 0;

  constructor() {
    window.addEventListener("message", ({ data }: MessageEvent<Message>) => {
      this.receive(data);
    });
  }

  call<M extends keyof Methods & string>(
    method: M,
    params: Methods[M]["params"],
    folder = this.folder,
  ): Promise<Methods[M]["result"]> {
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      this.calls.set(id, { resolve, reject });
      this.editor.postMessage({ id, folder, method, params });
    });
  }

  on<E extends keyof Events>(event: E, listener: (payload: Events[E]) => void): void {
    this.listeners.set(event, listener);
  }

  /** Asks for the first push. Call it once the listeners are in place. */
  start(): void {
    this.editor.postMessage("ready");
  }

  /** Stores what VS Code hands back when it restores the page's tab. */
  remember(state: unknown): void {
    this.editor.setState(state);
  }

  /** What was last remembered, also by the page that was here before a reload. */
  recall(): unknown {
    return this.editor.getState();
  }

  private receive(message: Message): void {
    if ("event" in message) {
      this.listeners.get(message.event as keyof Events)?.(message.payload as never);
      return;
    }
    const call = this.calls.get(message.id);
    this.calls.delete(message.id);
    if ("error" in message) call?.reject(new Error(message.error));
    else call?.resolve(message.result);
  }
}
