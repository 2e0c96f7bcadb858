import type { Draft, DraftAnswer } from "@protocol";
import { emptyDraft, joinDrafts, joinWords, noWords, type Words } from "../../draft";
import { Value } from "../value";

/** How a draft reaches the daemon, which keeps it. */
export interface Line {
  get: () => Promise<Draft>;
  set: (draft: Draft) => Promise<Draft>;
  /** Hears why a change is not saved yet, and `undefined` once it is. */
  onTrouble: (error: unknown) => void;
}

const retryAfter = 1000;

/** DraftCopy is the page's copy of one session's draft. What is typed wins, and is sent until the daemon has it. */
export class DraftCopy {
  readonly draft: Value<Draft>;
  private readonly name = Math.random().toString(36);
  private loaded = false;
  /** Counts the edits, and how many of them the daemon has. */
  private edits = 0;
  private saved = 0;
  private syncing = false;
  /** Whether it is to be read again. */
  private stale = false;
  /** Counts the things on their way to the agent. The daemon keeps its copy of those until they have arrived. */
  private sending = 0;

  constructor(
    session: string,
    private readonly line: Line,
  ) {
    this.draft = new Value(emptyDraft(session));
  }

  edit(change: Partial<Draft>): void {
    this.draft.set({ ...this.draft.value, ...change });
    this.edits++;
    void this.sync();
  }

  add(words: Words): void {
    this.edit(joinWords(this.draft.value, words));
  }

  /** Replaces the answer to a question, or with none drops it. */
  answer(question: string, answer?: DraftAnswer): void {
    const others = this.draft.value.answers.filter((other) => other.question !== question);
    this.edit({ answers: answer ? [...others, answer] : others });
  }

  /** Takes the prompt out while it is sent, and puts it back if that fails. */
  async sendWords<T>(send: (words: Words) => Promise<T>): Promise<T> {
    const { text, attachments } = this.draft.value;
    const words = { text, attachments };
    return this.send(
      () => this.edit(noWords),
      () => send(words),
      () => this.edit(joinWords(words, this.draft.value)),
    );
  }

  /** The same for an answer. `rest` is the part of it that is not sent. */
  sendAnswer(answer: DraftAnswer, rest: DraftAnswer, send: () => Promise<unknown>): Promise<unknown> {
    const { question } = answer;
    return this.send(
      () => this.answer(question, rest),
      send,
      () => this.answer(question, answer),
    );
  }

  /** Takes a change from elsewhere. */
  receive(draft: Draft): void {
    if (draft.by === this.name) return;
    if (this.loaded && !this.syncing && this.edits === this.saved) this.draft.set(draft);
    else this.refresh();
  }

  refresh(): void {
    this.stale = true;
    void this.sync();
  }

  private async send<T>(takeOut: () => void, send: () => Promise<T>, putBack: () => void): Promise<T> {
    this.sending++;
    takeOut();
    try {
      return await send();
    } catch (error) {
      putBack();
      throw error;
    } finally {
      this.sending--;
      void this.sync();
    }
  }

  private async sync(): Promise<void> {
    if (this.syncing) return;
    this.syncing = true;
    try {
      while (this.sending === 0 && (this.stale || this.edits > this.saved)) await this.exchange();
      this.line.onTrouble(undefined);
    } catch (error) {
      if (this.edits > this.saved) this.line.onTrouble(error);
      setTimeout(() => this.refresh(), retryAfter);
    }
    this.syncing = false;
  }

  private async exchange(): Promise<void> {
    const { edits, loaded } = this;
    const saving = loaded && edits > this.saved;
    this.stale = false;
    const stored = await (saving ? this.line.set({ ...this.draft.value, by: this.name }) : this.line.get());
    this.loaded = true;
    if (saving) this.saved = edits;
    if (this.edits === this.saved) this.draft.set(stored);
    else if (!loaded) this.draft.set(joinDrafts(stored, this.draft.value));
  }
}
