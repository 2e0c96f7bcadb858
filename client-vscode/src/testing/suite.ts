import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { TestProgress, TestSelection } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import { notify, showNotice } from "../core/messages";
import type { Repository } from "../core/repository";
import { addCoverage, loadDetails } from "./coverage";
import { Items } from "./items";
import { Results } from "./results";

/** One checkout's tests in the Testing view. It lists nothing until the view, a command or a run needs it. */
export class Suite {
  readonly items: Items;
  /** The ids of the tests that failed when they last ran, and of their files. */
  failing: string[] = [];

  private readonly controller: vscode.TestController;
  private readonly coverage: vscode.TestRunProfile;
  private readonly results: Results;
  private readonly runs = new Map<string, vscode.TestRun>();
  /** Runs that were started here, with the tests heard of. They end with their request, which may overtake their events. */
  private readonly mine = new Map<string, Set<string>>();
  private wanted = false;

  constructor(
    private readonly context: Context,
    readonly folder: Repository,
    private readonly onListed: () => void,
  ) {
    const first = folder === context.folders[0];
    const controller = vscode.tests.createTestController(
      first ? "lanehand" : `lanehand ${folder.folder}`,
      context.folders.length > 1 ? `Lanehand: ${folder.name}` : "Lanehand",
    );
    this.controller = controller;
    this.items = new Items(controller, folder);
    this.results = new Results(controller, this.items);
    controller.resolveHandler = controller.refreshHandler = () => context.attempt(this.refresh);

    const { Run, Coverage } = vscode.TestRunProfileKind;
    const handler = (selection: TestSelection) => (request: vscode.TestRunRequest, cancel: vscode.CancellationToken) =>
      context.attempt(() => (request.continuous ? this.watch(request, cancel) : this.run(request, selection)));
    controller.createRunProfile("Run Tests", Run, handler({}), true, undefined, true);
    controller.createRunProfile("Run Stale Tests", Run, handler({ stale: true }));
    this.coverage = controller.createRunProfile("Run with Coverage", Coverage, handler({}), true);
    this.coverage.loadDetailedCoverage = (_, file) => loadDetails(folder, file);
  }

  readonly refresh = coalesce(async () => {
    this.wanted = true;
    const report = await this.folder.request("lanehand/test/list", {});
    // A list from the middle of a run would undo its live results. Its end brings another.
    if (this.runs.size > 0) return;
    this.items.show(report);
    this.results.reconcile(report.tests);
    this.failing = report.tests.filter(({ status }) => status === "failed").flatMap(({ id, file }) => [id, file]);
    this.onListed();
  });

  async run(request: vscode.TestRunRequest, selection: TestSelection): Promise<void> {
    const specs = this.items.specs(request);
    if (specs?.length === 0) return;
    const id = randomUUID();
    const heard = new Set<string>();
    this.mine.set(id, heard);
    const run = this.begin(id, request, selection.stale ? "Stale tests" : undefined);
    try {
      const report = await this.folder.request("lanehand/test/run", { ...selection, specs, run: id });
      this.results.apply(run, { finished: report.tests.filter((test) => test.status !== "" && !heard.has(test.id)) });
      for (const notice of report.notices) void showNotice(notice, { repository: this.folder });
      const idle = selection.stale && report.tests.length === 0 && !report.stopped;
      if (idle && !request.continuous) void notify("info", "No test is stale.");
      if (request.profile === this.coverage) await addCoverage(run, this.folder, this.items);
    } finally {
      heard.clear();
      this.end(id);
    }
  }

  /** Continuous run: the stale tests now, and after each save. */
  private async watch(request: vscode.TestRunRequest, cancel: vscode.CancellationToken): Promise<void> {
    let mark = {};
    const isOn = () => !cancel.isCancellationRequested;
    while (isOn()) {
      mark = await this.folder.request("lanehand/test/await", mark, cancel).catch((error: unknown) => {
        if (isOn()) throw error;
        return {};
      });
      if (isOn()) await this.run(request, { stale: true });
    }
  }

  /** Every run records coverage, so showing it runs nothing. */
  async showCoverage(): Promise<void> {
    await this.refresh();
    const run = this.controller.createTestRun(
      new vscode.TestRunRequest([], undefined, this.coverage),
      "Recorded coverage",
      false,
    );
    try {
      if ((await addCoverage(run, this.folder, this.items)) === 0)
        void notify("info", "No coverage is recorded yet. Run the tests once.");
    } finally {
      run.end();
    }
  }

  progressed(progress: TestProgress): void {
    const { run: id, root, by, state } = progress;
    const heard = this.mine.get(id);
    if (root !== this.items.root || (heard && !this.runs.has(id))) return;
    for (const test of progress.finished ?? []) heard?.add(test.id);
    const name = by === "user" ? "Started outside this view" : `By ${this.folder.session(by)?.agentName ?? "an agent"}`;
    this.results.apply(this.runs.get(id) ?? this.begin(id, new vscode.TestRunRequest(), name), progress);
    if (state === "ended" && !heard) this.end(id);
  }

  filesChanged(): void {
    if (this.wanted) this.context.quietly(this.refresh);
  }

  /** The last event of a run may have been lost with the connection. */
  reconnected(): void {
    for (const id of this.runs.keys()) if (!this.mine.has(id)) this.end(id);
    this.filesChanged();
  }

  dispose(): void {
    this.controller.dispose();
  }

  private begin(id: string, request: vscode.TestRunRequest, name: string | undefined): vscode.TestRun {
    const run = this.controller.createTestRun(request, name, false);
    run.token.onCancellationRequested(() => this.context.quietly(() => this.folder.request("lanehand/test/cancel", { run: id })));
    this.runs.set(id, run);
    return run;
  }

  private end(id: string): void {
    this.runs.get(id)?.end();
    this.runs.delete(id);
    this.context.quietly(this.refresh);
  }
}
