import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Entry } from "@protocol";
import { pageOf, pageSize, Transcript } from "./transcript";

/** A conversation whose replies and events are delivered only when the test says so. */
class Server {
  readonly entries: Entry[] = [];
  readonly replies: (() => void)[] = [];
  failure: Error | undefined;
  entriesRead = 0;

  constructor(count: number) {
    for (let i = 0; i < count; i++) this.add();
  }

  open(): Transcript {
    return new Transcript(({ before = Infinity, limit = Infinity }) => {
      const stretch = this.entries.filter(({ index }) => index < before).slice(-limit);
      this.entriesRead += stretch.length;
      return new Promise((resolve, reject) => this.replies.push(() => (this.failure ? reject(this.failure) : resolve(stretch))));
    });
  }

  add(): Entry {
    const index = this.entries.length + 1;
    return (this.entries[index - 1] = { index, version: 1, turn: 1, kind: "message", text: `${index}:` });
  }

  append(index: number, text: string): Entry {
    const held = this.entries[index - 1] ?? this.add();
    const next = (this.entries[index - 1] = { ...held, version: held.version + 1, text: `${held.text ?? ""}${text}` });
    return { ...next, text, append: true };
  }

  async reply(at = 0): Promise<void> {
    this.replies.splice(at, 1)[0]?.();
    await setImmediate();
  }

  async settle(): Promise<void> {
    while (this.replies.length > 0) await this.reply();
  }

  texts(page: number): (string | undefined)[] {
    return texts(this.entries.slice(page * pageSize, (page + 1) * pageSize));
  }
}

function texts(entries: Entry[]): (string | undefined)[] {
  return entries.map(({ text }) => text);
}

const ignore = () => undefined;

test("a long conversation opens on its last pages alone", async () => {
  const server = new Server(10_000);
  const transcript = server.open();
  await server.settle();
  expect(transcript.count.value).toBe(10_000);
  expect(server.entriesRead).toBe(2 * pageSize);
  expect(transcript.latest("message")?.text).toBe("10000:");
});

test("a page is read when it is watched, and forgotten afterwards", async () => {
  const server = new Server(500);
  const transcript = server.open();
  await server.settle();
  const unwatch = transcript.watch(3, ignore);
  await server.settle();
  expect(texts(transcript.page(3))).toEqual(server.texts(3));
  unwatch();
  expect(transcript.page(3)).toEqual([]);
});

test("a burst leaves only the last pages in memory", async () => {
  const server = new Server(0);
  const transcript = server.open();
  await server.settle();
  for (let i = 0; i < 50 * pageSize; i++) transcript.apply([server.add()]);
  expect(Array.from({ length: 50 }, (_, page) => transcript.page(page)).flat()).toHaveLength(2 * pageSize);
});

test("text that streams during a read is neither lost nor doubled", async () => {
  const server = new Server(1);
  const early = server.append(1, "a");
  const transcript = server.open();
  transcript.apply([early, server.append(1, "b")]);
  await server.settle();
  expect(texts(transcript.page(0))).toEqual(["1:ab"]);
});

test("a missed update is made good by reading again", async () => {
  const server = new Server(1);
  const transcript = server.open();
  await server.settle();
  server.append(1, "a");
  transcript.apply([server.append(1, "b")]);
  expect(texts(transcript.page(0))).toEqual(["1:"]);
  await server.settle();
  expect(texts(transcript.page(0))).toEqual(["1:ab"]);
});

test("a failed read is reported, and can be tried again", async () => {
  const server = new Server(3);
  server.failure = new Error("the daemon ended");
  const transcript = server.open();
  await server.settle();
  expect(transcript.error.value).toBe("the daemon ended");
  server.failure = undefined;
  transcript.refresh();
  await server.settle();
  expect([transcript.error.value, transcript.count.value]).toEqual(["", 3]);
});

test.each(Array.from({ length: 40 }, (_, i) => i + 1))(
  "watched pages end up as the server has them, in any order of arrival (seed %i)",
  async (seed) => {
    let state = seed * 7919;
    const below = (bound: number) => (state = (state * 48_271) % 2_147_483_647) % bound;
    const server = new Server(1 + below(100));
    const transcript = server.open();
    const events: Entry[] = [];
    const watched = new Map<number, () => void>();
    const steps: (() => unknown)[] = [
      () => events.push(server.add()),
      () => events.push(server.append(server.entries.length, "x")),
      () => events.push(server.append(1 + below(server.entries.length), "y")),
      () => transcript.apply(events.splice(0, below(4))),
      () => server.reply(below(3)),
      () => {
        if (transcript.count.value === undefined) return;
        const page = below(pageOf(transcript.count.value) + 1);
        watched.get(page)?.();
        if (!watched.delete(page)) watched.set(page, transcript.watch(page, ignore));
      },
    ];
    for (let i = 0; i < 300; i++) await steps[below(steps.length)]?.();
    transcript.apply(events);
    await server.settle();
    expect(transcript.count.value).toBe(server.entries.length);
    for (const page of watched.keys()) expect(texts(transcript.page(page))).toEqual(server.texts(page));
  },
);
