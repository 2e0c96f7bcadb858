import { createHash } from "node:crypto";
import { readdir, readFile, rm } from "node:fs/promises";
import path from "node:path";
import type { Repository } from "../core/repository";
import { emptyDraft, type Words } from "./draft";

/** Hands the daemon the drafts that the first release kept in the extension's own storage. */
export async function handOverDrafts(dir: string, repository: Repository): Promise<void> {
  const files = new Set(await readdir(dir).catch(() => []));
  if (files.size === 0) return;
  for (const session of ["", ...(repository.state?.sessions ?? []).map(({ id }) => id)]) {
    const name = createHash("sha256").update(`${repository.folder} ${session}`).digest("hex");
    if (!files.has(name)) continue;
    const words = JSON.parse(await readFile(path.join(dir, name), "utf8")) as Words;
    await repository.request("lanehand/draft/add", { ...emptyDraft(session), ...words });
    await rm(path.join(dir, name));
  }
}
