import { createHash } from "node:crypto";
import { mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Repository } from "../core/repository";
import { handOverDrafts } from "./releasedDrafts";

test("a draft of the first release goes to the daemon, once", async () => {
  const dir = await mkdtemp(path.join(tmpdir(), "drafts-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  const stored = { text: "half a thought", attachments: [{ path: "/shop/a.go" }] };
  await writeFile(path.join(dir, createHash("sha256").update("file:///shop S2").digest("hex")), JSON.stringify(stored));
  const added: object[] = [];
  const repository = new Repository("file:///shop", "shop", (method, params) => {
    if (method === "lanehand/draft/add") added.push(params);
    return Promise.resolve({ sessions: [{ id: "S1" }, { id: "S2" }] });
  });
  await repository.load();
  await handOverDrafts(dir, repository);
  expect(added).toMatchObject([{ session: "S2", ...stored }]);
  expect(await readdir(dir)).toEqual([]);
});
