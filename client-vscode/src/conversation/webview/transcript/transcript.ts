import type { Entry, EntryRange } from "@protocol";
import { messageOf } from "../../../core/repository";
import { Value } from "../value";

/** How many entries are read, drawn and forgotten together. */
export const pageSize = 20;

export function pageOf(index: number): number {
  return Math.floor((index - 1) / pageSize);
}

type Range = Omit<EntryRange, "session">;

let lastId = 0;

/**
 * Transcript holds the pages of a conversation that someone watches, and its last two. Updates and reads arrive in any
 * order: an entry's version decides, and updates that arrive during a read are applied again after it.
 */
export class Transcript {
  readonly id = ++lastId;
  /** How many entries there are; unknown until the first read. */
  readonly count = new Value<number | undefined>(undefined);
  readonly error = new Value("");
  private readonly pages = new Map<number, Map<number, Entry>>();
  private readonly watchers = new Map<number, Set<() => void>>();
  /** The updates that arrived during each read under way. The end of the conversation is page -1. */
  private readonly reads = new Map<number, Entry[]>();
  private last = 0;

  constructor(private readonly read: (range: Range) => Promise<Entry[]>) {
    this.refresh();
  }

  /** Reads everything in view again, after updates may have been missed. */
  refresh(): void {
    this.error.set("");
    this.pages.forEach((_, page) => {
      if (!this.watchers.has(page)) this.pages.delete(page);
    });
    void this.load(-1, { limit: 2 * pageSize });
    for (const page of this.watchers.keys()) this.loadPage(page);
  }

  apply(updates: Entry[]): void {
    for (const during of this.reads.values()) for (const update of updates) during.push(update);
    this.merge(updates);
  }

  /** The entries held of a page, in order. */
  page(page: number): Entry[] {
    return [...(this.pages.get(page)?.values() ?? [])].sort((a, b) => a.index - b.index);
  }

  /** The newest entry of a kind among the last few. */
  latest(kind: Entry["kind"]): Entry | undefined {
    const end = pageOf(this.last);
    return [...this.page(end - 1), ...this.page(end)].findLast((entry) => entry.kind === kind);
  }

  /** Keeps a page at hand, and calls the listener when it changes, until the result is called. */
  watch(page: number, listener: () => void): () => void {
    const listeners = this.watchers.get(page) ?? new Set();
    this.watchers.set(page, listeners.add(listener));
    if (this.hasGaps(page)) this.loadPage(page);
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.watchers.delete(page);
      if (!this.wanted(page)) this.pages.delete(page);
    };
  }

  private merge(updates: Entry[]): void {
    this.last = updates.reduce((last, { index }) => Math.max(last, index), this.last);
    const touched = new Set<number>();
    for (const update of updates) {
      const page = pageOf(update.index);
      if (!this.wanted(page)) continue;
      touched.add(page);
      const entries = this.pages.get(page) ?? new Map<number, Entry>();
      this.pages.set(page, entries);
      const held = entries.get(update.index);
      if (held && held.version >= update.version) continue;
      if (!update.append) entries.set(update.index, update);
      else if (held?.version === update.version - 1) entries.set(update.index, continued(held, update));
      else this.loadPage(page);
    }
    for (const page of this.pages.keys()) if (!this.wanted(page)) this.pages.delete(page);
    for (const page of touched) for (const listener of this.watchers.get(page) ?? []) listener();
    if (this.count.value !== undefined) this.count.set(this.last);
  }

  private loadPage(page: number): void {
    void this.load(page, { before: (page + 1) * pageSize + 1, limit: pageSize });
  }

  private async load(page: number, range: Range): Promise<void> {
    if (this.reads.has(page)) return;
    const during: Entry[] = [];
    this.reads.set(page, during);
    try {
      const entries = await this.read(range);
      this.reads.delete(page);
      this.merge([...entries, ...during]);
      if (page < 0) this.count.set(this.last);
    } catch (error) {
      this.reads.delete(page);
      this.error.set(messageOf(error));
    }
  }

  private wanted(page: number): boolean {
    return this.watchers.has(page) || page >= pageOf(this.last) - 1;
  }

  private hasGaps(page: number): boolean {
    const expected = this.count.value === undefined ? pageSize : Math.min(pageSize, this.last - page * pageSize);
    return (this.pages.get(page)?.size ?? 0) < expected;
  }
}

function continued(held: Entry, update: Entry): Entry {
  return { ...held, ...update, append: false, text: (held.text ?? "") + (update.text ?? "") };
}
