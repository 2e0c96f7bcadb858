import path from "node:path";
import * as vscode from "vscode";
import type { Test, TestReport } from "@protocol";
import { fileUri } from "../core/documents";
import type { Repository } from "../core/repository";
import { dotted } from "../core/words";

const staleTag = new vscode.TestTag("stale");

/** The tree of folders, files and tests. An item's id is also the spec that runs it. */
export class Items {
  /** The folder that ids start from. */
  root: string;

  private readonly byId = new Map<string, vscode.TestItem>();

  constructor(
    private readonly controller: vscode.TestController,
    private readonly folder: Repository,
  ) {
    this.root = folder.state?.root ?? "";
  }

  /** Matches the tree to a list, in place, so that results and folding stay. */
  show({ root, tests, notices }: TestReport): void {
    this.root = root;
    const sums = new Map<vscode.TestItem, { failed: number; stale: number }>();
    for (const test of tests) {
      const item = this.of(test);
      item.tags = test.stale ? [staleTag] : [];
      for (let at: vscode.TestItem | undefined = item; at; at = at.parent) {
        const sum = sums.get(at) ?? { failed: 0, stale: 0 };
        sums.set(at, sum);
        if (test.status === "failed") sum.failed++;
        else if (test.stale) sum.stale++;
      }
    }
    // The editor keeps the old description if it is set to undefined.
    for (const [item, { failed, stale }] of sums)
      if (item.children.size > 0) item.description = dotted(failed > 0 && `${failed} failed`, stale > 0 && `${stale} stale`);
    for (const test of tests) this.of(test).description = (test.stale ? "stale: " : "") + test.reason.replace(/\n.*/s, "");
    for (const { text } of notices) {
      const item = this.ensure(text, text, undefined);
      item.error = text;
      sums.set(item, { failed: 0, stale: 0 });
    }
    for (const [id, item] of this.byId) {
      if (sums.has(item)) continue;
      (item.parent?.children ?? this.controller.items).delete(id);
      this.byId.delete(id);
    }
  }

  get(id: string): vscode.TestItem | undefined {
    return this.byId.get(id);
  }

  /** A test's item, made if this is the first news of it. */
  of({ id, file, name, line }: Test): vscode.TestItem {
    const dir = path.posix.dirname(file);
    const folder = dir === "." ? undefined : this.ensure(dir, dir, undefined, dir);
    const holder = file === "." ? undefined : this.ensure(file, path.posix.basename(file), folder, file);
    const item = this.ensure(id, name || id, holder, holder && file);
    if (line) {
      item.range = new vscode.Range(line - 1, 0, line - 1, 0);
      item.sortText = String(line).padStart(7, "0");
    }
    return item;
  }

  uri(file: string): vscode.Uri {
    return fileUri(this.folder, this.root, file);
  }

  /** What a request asks for; nothing stands for all. A folder's row holds only its own files, so it is spelt out. */
  specs({ include, exclude = [] }: vscode.TestRunRequest): string[] | undefined {
    if (!include && exclude.length === 0) return undefined;
    const members = (items: vscode.TestItemCollection) => [...items].map(([, item]) => item);
    const spell = (item: vscode.TestItem): string[] => {
      if (exclude.includes(item) || item.error) return [];
      const children = members(item.children);
      const whole = children.every((child) => child.children.size === 0 && !exclude.includes(child));
      return whole ? [item.id] : children.flatMap(spell);
    };
    return (include ?? members(this.controller.items)).flatMap(spell);
  }

  private ensure(id: string, label: string, parent: vscode.TestItem | undefined, file?: string): vscode.TestItem {
    let item = this.byId.get(id);
    if (!item) {
      item = this.controller.createTestItem(id, label, file === undefined ? undefined : this.uri(file));
      (parent?.children ?? this.controller.items).add(item);
      this.byId.set(id, item);
    }
    return item;
  }
}
