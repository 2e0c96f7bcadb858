import { expect, test } from "vitest";
import { coalesce } from "./coalesce";

test("calls during a run share one more run, even if the first fails", async () => {
  const runs: { resolve: () => void; reject: (error: Error) => void }[] = [];
  const refresh = coalesce(() => new Promise((resolve, reject) => runs.push({ resolve, reject })));

  const first = refresh();
  await expect.poll(() => runs.length).toBe(1);
  const later = [refresh(), refresh(), refresh()];
  runs[0]?.reject(new Error("lost"));
  await expect(first).rejects.toThrow("lost");

  await expect.poll(() => runs.length).toBe(2);
  runs[1]?.resolve();
  await Promise.all(later);
  expect(runs).toHaveLength(2);
});
