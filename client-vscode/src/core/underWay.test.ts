import { expect, test, vi } from "vitest";
import { UnderWay } from "./underWay";

test("a repeat gets the answer of the run under way, and a later one runs again", async () => {
  const underWay = new UnderWay();
  const work = vi.fn<() => Promise<string>>().mockResolvedValueOnce("first").mockResolvedValueOnce("second");
  const click = () => underWay.join([{ task: "T1" }], work);
  expect(await Promise.all([click(), click()])).toEqual(["first", "first"]);
  expect(await click()).toBe("second");
});

test("another subject is not held up", async () => {
  const underWay = new UnderWay();
  void underWay.join([{ task: "T1" }], () => new Promise(() => undefined));
  expect(await underWay.join([{ task: "T2" }], () => Promise.resolve("T2"))).toBe("T2");
});

test("a run that has failed can be tried again", async () => {
  const underWay = new UnderWay();
  await expect(underWay.join("S1", () => Promise.reject(new Error("refused")))).rejects.toThrow("refused");
  expect(await underWay.join("S1", () => Promise.resolve("committed"))).toBe("committed");
});
