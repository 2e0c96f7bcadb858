import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Events, Question, Session } from "@protocol";
import { showError } from "./messages";
import { reducers, Repository } from "./repository";
import { Signal } from "./signal";
import { UnderWay } from "./underWay";

/** All that a feature needs: the repositories with their state, events, commands and the selected session. */
export class Context {
  /** One for each workspace folder on disk. */
  folders: Repository[] = [];

  private readonly changed = new Signal();
  /** Fires when the state of any repository, the list of folders or the selection has changed. */
  readonly onDidChange = this.changed.event;

  private readonly loaded = new Signal<Repository>();
  /** Fires after a fresh snapshot. Events may have been missed: read again whatever is not in the state. */
  readonly onDidLoad = this.loaded.event;

  private readonly connected = new Signal();
  /** Resolves once every folder has been asked for its state. */
  readonly ready = new Promise<void>((resolve) => this.connected.event(resolve));

  /** The session whose conversation is on screen. The conversation view keeps this true. */
  inView?: SessionRef;
  /** Whether the Questions view is on screen, where all questions show. */
  questionsInView = false;

  private readonly events = new Map<keyof Events, unknown>();

  constructor(
    readonly extension: vscode.ExtensionContext,
    readonly client: LanguageClient,
  ) {
    for (const name of Object.keys(reducers) as (keyof Events)[]) {
      this.onFolder(name, (folder, payload, seq) => folder.apply({ name, seq, payload }));
    }
    this.onFolder("lanehand/reset", (folder) => this.load(folder));
  }

  /** One for each daemon: folders of one repository would show everything twice. */
  get repositories(): Repository[] {
    return this.folders.filter((folder) => this.repositoryOf(folder) === folder);
  }

  /** The member of `repositories` that shares a daemon with a folder. */
  repositoryOf(folder: Repository): Repository {
    const key = folder.state?.repository;
    return this.folders.find((other) => key !== undefined && other.state?.repository === key) ?? folder;
  }

  /** The workspace folder that holds a file. */
  folderOf(uri: vscode.Uri): Repository | undefined {
    const holder = vscode.workspace.getWorkspaceFolder(uri)?.uri.toString();
    return this.folders.find(({ folder }) => folder === holder);
  }

  /** The folder for new work: the only one, else the one that the user picks. */
  async pickFolder(): Promise<Repository | undefined> {
    if (this.folders.length === 0) throw new Error("Lanehand works in a folder. Open one first.");
    if (this.folders.length === 1) return this.folders[0];
    const picked = await vscode.window.showWorkspaceFolderPick({ placeHolder: "Which folder?" });
    return picked && this.folderOf(picked.uri);
  }

  /** The session that the conversation view shows and commands act on. It survives a window reload. */
  get selected(): SessionHandle | undefined {
    const saved = this.extension.workspaceState.get<{ folder: string; id: string }>("selected");
    const repository = this.folders.find(({ folder }) => folder === saved?.folder);
    const session = repository?.session(saved?.id);
    return repository && session && { repository, session };
  }

  select(folder: Repository, id: string): void {
    void this.extension.workspaceState.update("selected", { folder: this.repositoryOf(folder).folder, id });
    this.changed.fire();
  }

  /** The sessions of all repositories, closed ones too, newest first. */
  get sessions(): SessionHandle[] {
    return this.repositories.flatMap((repository) =>
      (repository.state?.sessions ?? []).map((session) => ({ repository, session })).reverse(),
    );
  }

  /** All that waits on the user. */
  get questions(): Asked[] {
    return this.repositories.flatMap((repository) =>
      (repository.state?.questions ?? []).map((question) => ({ repository, question })),
    );
  }

  /** Selects a session and brings the conversation into view. */
  async reveal(folder: Repository, id: string): Promise<void> {
    this.select(folder, id);
    await vscode.commands.executeCommand("lanehand.conversation.focus");
  }

  /** Listens to an event once for each repository. */
  on<E extends keyof Events>(name: E, listener: (repository: Repository, payload: Events[E]) => unknown): void {
    this.onFolder(name, (folder, payload) => this.repositoryOf(folder) === folder && listener(folder, payload));
  }

  /** Listens to an event once for each workspace folder. */
  onFolder<E extends keyof Events>(name: E, listener: (folder: Repository, payload: Events[E], seq: number) => unknown): void {
    let signal = this.events.get(name) as Signal<[Repository, Envelope<E>]> | undefined;
    if (!signal) {
      const created = (signal = new Signal());
      this.events.set(name, created);
      // The language client keeps only one handler for each notification.
      this.own(
        this.client.onNotification(name, (event: Envelope<E>) => {
          const folder = this.folderOf(vscode.Uri.parse(event.folder));
          if (folder) created.fire([folder, event]);
        }),
      );
    }
    signal.event(([folder, event]) => this.attempt(() => listener(folder, event, event.seq)));
  }

  /**
   * Registers the command `lanehand.NAME`. A failure is shown with its remedy.
   * While it is under way for a subject, by default its arguments, a repeat joins that run.
   */
  command(name: string, run: (...args: never[]) => unknown, subject = (args: unknown[]): unknown => args): void {
    const underWay = new UnderWay();
    const once = (...args: never[]) => underWay.join(subject(args), () => this.attempt(() => run(...args)));
    this.own(vscode.commands.registerCommand(`lanehand.${name}`, once));
  }

  /** Registers a command for the folder that it is given, else for the one that the user picks. */
  folderCommand(name: string, run: (folder: Repository, given?: Partial<SessionHandle>) => unknown): void {
    this.command(name, async (given?: Partial<SessionHandle>) => {
      const folder = given?.repository ?? (await this.pickFolder());
      return folder && run(folder, given);
    });
  }

  /** Runs work that nobody awaits, and shows its failure. */
  async attempt<T>(work: () => T): Promise<Awaited<T> | undefined> {
    try {
      return await work();
    } catch (error) {
      void showError(error);
      return undefined;
    }
  }

  /** Runs a refresh that the user did not ask for, and only logs its failure. */
  quietly(work: () => Promise<unknown>): void {
    work().catch((error: unknown) => this.client.error("A refresh failed.", error, false));
  }

  /** Sets `lanehand.KEY` for the `when` clauses of package.json, now and after each change. */
  when(key: string, value: () => string | boolean, onDidChange: vscode.Event<unknown> = this.onDidChange): void {
    let last: unknown;
    const update = () => {
      const next = value();
      if (next !== last) void vscode.commands.executeCommand("setContext", `lanehand.${key}`, (last = next));
    };
    this.own(onDidChange(update));
    update();
  }

  /** Ties something's life to the extension's. */
  own<T extends vscode.Disposable>(disposable: T): T {
    this.extension.subscriptions.push(disposable);
    return disposable;
  }

  /** Matches `folders` to the workspace, and takes a snapshot of each. */
  async connect(): Promise<void> {
    const onDisk = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    this.folders = onDisk.map(({ uri, name }) => this.folderOf(uri) ?? this.open(uri, name));
    this.changed.fire();
    await Promise.all(this.folders.map((folder) => this.load(folder)));
    this.connected.fire();
  }

  async load(folder: Repository): Promise<void> {
    await folder.load();
    if (folder.state) this.loaded.fire(folder);
  }

  private open(uri: vscode.Uri, name: string): Repository {
    const folder = new Repository(uri.toString(), name, (method, params, cancel = neverCancelled) =>
      this.client.sendRequest(method, params, cancel),
    );
    folder.onDidChange(() => this.changed.fire());
    return folder;
  }
}

/** A session with the repository that it belongs to. Session commands take one as their argument. */
export interface SessionHandle {
  repository: Repository;
  session: Session;
}

/** An open question with the repository that it is from. */
export interface Asked {
  repository: Repository;
  question: Question;
}

export interface SessionRef {
  repository: Repository;
  id: string;
}

/** The subject of a command that moves on each time, so that no press of its key is a repeat. */
export const eachPress = (): unknown => Symbol();

const neverCancelled = new vscode.CancellationTokenSource().token;

type Envelope<E extends keyof Events> = Events[E] & { folder: string; seq: number };
