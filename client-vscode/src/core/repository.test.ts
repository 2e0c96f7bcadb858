import { expect, test } from "vitest";
import type { Session, State } from "@protocol";
import { Repository } from "./repository";

function setUp() {
  const calls: { params: object; resolve: (state: State) => void; reject: (error: Error) => void }[] = [];
  const repository = new Repository(
    "file:///shop",
    "shop",
    (_, params) => new Promise((resolve, reject) => calls.push({ params, resolve, reject })),
  );
  const rename = (seq: number, title: string) =>
    repository.apply({ name: "lanehand/sessionChanged", seq, payload: session(title) });
  return { repository, calls, rename, title: () => repository.session("S1")?.title };
}

const session = (title: string) => ({ id: "S1", title }) as Session;
const snapshot = (seq: number, title: string) => ({ seq, sessions: [session(title)] }) as State;

test.each([
  { events: [4, 5], want: "snapshot" },
  { events: [5, 6], want: "event 6" },
])("events $events that overtake snapshot 5 count only if they are newer", async ({ events, want }) => {
  const { repository, calls, rename, title } = setUp();
  const loaded = repository.load();
  for (const seq of events) rename(seq, `event ${seq}`);
  calls[0]?.resolve(snapshot(5, "snapshot"));
  await loaded;
  expect(title()).toBe(want);
  expect(repository.state?.sessions).toHaveLength(1);
  expect(calls[0]?.params).toEqual({ folder: "file:///shop" });
});

test("a late answer from an old daemon does not replace the new one's state, whose numbers may be lower", async () => {
  const { repository, calls, rename, title } = setUp();
  const loads = [repository.load(), repository.load()];
  calls[1]?.resolve(snapshot(1, "new"));
  calls[0]?.resolve(snapshot(90, "old"));
  await Promise.all(loads);
  expect(title()).toBe("new");
  rename(2, "renamed");
  expect(title()).toBe("renamed");
});

test("a failure is kept until a load succeeds", async () => {
  const { repository, calls } = setUp();
  const failed = repository.load();
  calls[0]?.reject(new Error("no git"));
  await failed;
  expect(repository.failure).toBe("no git");
  const loaded = repository.load();
  calls[1]?.resolve(snapshot(1, "back"));
  await loaded;
  expect(repository.failure).toBeUndefined();
});
