import { expect, test, vi } from "vitest";
import { emptyDraft } from "../../draft";
import { DraftCopy } from "./draftCopy";

function daemonWith(text: string) {
  const daemon = { stored: { ...emptyDraft("S1"), text }, down: false, trouble: undefined as unknown };
  const reach = () => (daemon.down ? Promise.reject(new Error("down")) : Promise.resolve());
  const copy = new DraftCopy("S1", {
    get: () => reach().then(() => daemon.stored),
    set: (draft) => reach().then(() => (daemon.stored = draft)),
    onTrouble: (error) => (daemon.trouble = error),
  });
  copy.refresh();
  return { daemon, copy };
}

test("what is typed before the draft has arrived is added to it", async () => {
  const { daemon, copy } = daemonWith("stored");
  daemon.stored.answers = [
    { question: "Q1", text: "stored" },
    { question: "Q2", text: "other" },
  ];
  copy.edit({ text: "typed" });
  copy.answer("Q1", { question: "Q1", text: "typed" });
  copy.answer("Q3", { question: "Q3", text: "new" });
  await expect.poll(() => daemon.stored.text).toBe("stored\n\ntyped");
  expect(daemon.stored.answers.map(({ text }) => text)).toEqual(["stored typed", "other", "new"]);
});

test("a change is sent again until the daemon has it", async () => {
  vi.useFakeTimers();
  const { daemon, copy } = daemonWith("");
  await vi.runAllTimersAsync();
  daemon.down = true;
  copy.edit({ text: "typed" });
  await vi.advanceTimersByTimeAsync(3000);
  expect(daemon.trouble).toBeDefined();
  daemon.down = false;
  await vi.runAllTimersAsync();
  vi.useRealTimers();
  expect([daemon.stored.text, daemon.trouble]).toEqual(["typed", undefined]);
});

test("the daemon keeps a prompt until it has been sent, and a failure puts it back", async () => {
  const { daemon, copy } = daemonWith("prompt");
  await expect.poll(() => copy.draft.value.text).toBe("prompt");
  const failing = copy.sendWords(async () => {
    copy.edit({ text: "next" });
    await new Promise((resolve) => setTimeout(resolve));
    expect(daemon.stored.text).toBe("prompt");
    throw new Error("refused");
  });
  await expect(failing).rejects.toThrow("refused");
  await expect.poll(() => daemon.stored.text).toBe("prompt\n\nnext");
  await copy.sendWords(() => Promise.resolve());
  await expect.poll(() => daemon.stored.text).toBe("");
});
