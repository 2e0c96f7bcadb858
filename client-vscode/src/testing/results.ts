import * as vscode from "vscode";
import type { Test, TestProgress, TestStatus } from "@protocol";
import type { Items } from "./items";

/** Gives the editor results: live ones, and those that the daemon remembers. */
export class Results {
  /** What each item's icon says now. */
  private readonly shown = new WeakMap<vscode.TestItem, { status: TestStatus; dimmed: boolean }>();

  constructor(
    private readonly controller: vscode.TestController,
    private readonly items: Items,
  ) {}

  apply(run: vscode.TestRun, { queued = [], started = [], finished = [] }: Partial<TestProgress>): void {
    for (const test of queued) {
      run.enqueued(this.items.of(test));
      this.shown.delete(this.items.of(test));
    }
    for (const item of started.flatMap((id) => this.items.get(id) ?? [])) run.started(item);
    for (const test of finished) {
      this.report(run, test);
      if (failsAsAWhole(test)) for (const [, item] of this.items.of(test).children) this.report(run, test, item);
      if (test.failure?.output)
        run.appendOutput(`${test.id}\n${test.failure.output}\n`.replaceAll(/\r?\n/g, "\r\n"), undefined, this.items.of(test));
    }
  }

  /** Shows results that came about without us, as before a reload or on another branch, and dims those that are stale. */
  reconcile(tests: Test[]): void {
    const broken = new Map(tests.filter(failsAsAWhole).map((test) => [test.file, test]));
    const known = tests
      .map((test) => ({ test: broken.get(test.file) ?? test, item: this.items.of(test) }))
      .filter(({ test }) => test.status !== "");
    const missing = known.filter(({ test, item }) => {
      const shown = this.shown.get(item);
      return shown?.status !== test.status || (shown.dimmed && !outdated(test));
    });
    if (missing.length > 0) {
      const run = this.controller.createTestRun(
        new vscode.TestRunRequest(missing.map(({ item }) => item)),
        "Last results",
        false,
      );
      for (const { test, item } of missing) this.report(run, test, item);
      run.end();
    }
    const dim = known.filter(({ test, item }) => outdated(test) && !this.shown.get(item)?.dimmed);
    for (const { test, item } of dim) this.shown.set(item, { status: test.status, dimmed: true });
    if (dim.length > 0) this.controller.invalidateTestResults(dim.map(({ item }) => item));
  }

  private report(run: vscode.TestRun, test: Test, item = this.items.of(test)): void {
    this.shown.set(item, { status: test.status, dimmed: false });
    if (test.status === "passed") run.passed(item, test.milliseconds);
    else if (test.status === "failed") run.failed(item, this.message(test), test.milliseconds);
    else run.skipped(item);
  }

  private message({ failure, reason }: Test): vscode.TestMessage {
    const message = new vscode.TestMessage(failure?.message ?? reason);
    if (failure?.file && failure.line)
      message.location = new vscode.Location(this.items.uri(failure.file), new vscode.Position(failure.line - 1, 0));
    return message;
  }
}

/** A file that does not build or load. Its failure stands for each of its tests, whose own results are from before. */
function failsAsAWhole({ name, status }: Test): boolean {
  return name === "" && status === "failed";
}

/** A failed test is always stale, and must stay bright red. */
function outdated({ stale, status }: Test): boolean {
  return stale === true && status !== "failed";
}
