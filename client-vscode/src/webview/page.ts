import * as vscode from "vscode";
import type { Methods } from "@protocol";
import type { Context } from "../core/context";
import { messageOf, type Repository } from "../core/repository";
import type { Api, Call, Message } from "./channel";
import { pageDocument } from "./document";

/** What the extension does for each intent of a page. */
export type Handlers<Intents extends Api<Intents>> = {
  [M in keyof Intents]: (
    params: Intents[M]["params"],
    folder: Repository,
  ) => Intents[M]["result"] | PromiseLike<Intents[M]["result"]>;
};

interface Definition<Intents extends Api<Intents>> {
  /** The name of the page's script and style sheet in `out`. */
  bundle: string;
  /** The server's methods that the page may call. */
  relayed: readonly (keyof Methods)[];
  handlers: Handlers<Intents>;
  /** Called each time the page has loaded. It knows nothing then. */
  onReady: () => void;
}

/** Page is the extension's end of a webview. It serves the intents in its definition, and no others. */
export class Page<Intents extends Api<Intents>, Pushes> implements vscode.Disposable {
  /** Whether the page listens. What is pushed before that is lost. */
  ready = false;
  private readonly listening: vscode.Disposable;

  constructor(
    private readonly context: Context,
    private readonly webview: vscode.Webview,
    private readonly definition: Definition<Intents>,
  ) {
    const out = vscode.Uri.joinPath(context.extension.extensionUri, "out");
    const asset = (extension: string) => webview.asWebviewUri(vscode.Uri.joinPath(out, definition.bundle + extension)).toString();
    this.listening = webview.onDidReceiveMessage((call: Call | "ready") => this.receive(call));
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [out] };
    webview.html = pageDocument({ source: webview.cspSource, script: asset(".js"), style: asset(".css") });
  }

  push<E extends keyof Pushes & string>(event: E, payload: Pushes[E]): void {
    this.post({ event, payload });
  }

  dispose(): void {
    this.ready = false;
    this.listening.dispose();
  }

  private async receive(call: Call | "ready"): Promise<void> {
    if (call === "ready") {
      this.ready = true;
      this.definition.onReady();
      return;
    }
    try {
      this.post({ id: call.id, result: await this.serve(call) });
    } catch (error) {
      this.post({ id: call.id, error: messageOf(error) });
    }
  }

  private serve({ folder, method, params }: Call): unknown {
    const { relayed, handlers } = this.definition;
    const repository = this.context.folders.find((open) => open.folder === folder);
    if (!repository) throw new Error("This page's folder is no longer in the workspace. Open the folder again.");
    const relay = relayed.find((name) => name === method);
    if (relay) return repository.request(relay, params as never);
    if (!Object.hasOwn(handlers, method)) throw new Error(`A page cannot call ${method}.`);
    return handlers[method as keyof Intents](params, repository);
  }

  private post(message: Message): void {
    if (this.ready) void this.webview.postMessage(message);
  }
}

/** Runs a command for a page, and drops its result, which may not be fit to post. */
export async function runCommand(command: string, ...args: unknown[]): Promise<void> {
  await vscode.commands.executeCommand(command, ...args);
}
