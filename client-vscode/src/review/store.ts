import type * as vscode from "vscode";
import type { Review, ReviewFile, ReviewSummary } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import { fileUri, onFilesSettled, save } from "../core/documents";
import { failedWith } from "../core/messages";
import type { Repository } from "../core/repository";
import { Signal } from "../core/signal";

/** The summaries of all reviews, and the whole of the one that the user has open. */
export class Reviews {
  active?: OpenReview;

  private readonly changed = new Signal();
  readonly onDidChange = this.changed.event;

  /** Fires when the user has finished a review, and it has closed. */
  readonly finished = new Signal<OpenReview>();

  private readonly summaries = new Map<Repository, ReviewSummary[]>();
  private wanted?: { repository: Repository; id: string };

  constructor(private readonly context: Context) {
    const list = coalesce(() => this.list());
    context.onDidLoad(() => context.quietly(list));
    context.own(onFilesSettled(() => context.quietly(list)));
    context.on("lanehand/reviewChanged", (repository, summary) => {
      const known = this.summaries.get(repository) ?? [];
      const all = known.some(({ id }) => id === summary.id)
        ? known.map((old) => (old.id === summary.id ? summary : old))
        : [...known, summary];
      this.summaries.set(
        repository,
        all.filter(({ fileCount }) => fileCount > 0),
      );
      context.quietly(this.refresh);
    });
  }

  get all(): { repository: Repository; summary: ReviewSummary }[] {
    return this.context.repositories.flatMap((repository) =>
      (this.summaries.get(repository) ?? []).map((summary) => ({ repository, summary })),
    );
  }

  /** The open review, for a command that needs one. */
  get current(): OpenReview {
    if (!this.active)
      throw new Error("No review is open. Pick one in the Review view, or run Lanehand: Review Uncommitted Changes.");
    return this.active;
  }

  async open(repository: Repository, id: string): Promise<OpenReview> {
    this.wanted = { repository, id };
    await this.refresh();
    if (!this.active) throw new Error("That review has no changes any more.");
    return this.active;
  }

  /** Saves the review's files, so that a verdict is about what is on screen. */
  async settled(): Promise<OpenReview> {
    const open = this.current;
    if (await save(open.review.files.map((file) => open.uri(file)))) {
      await this.saving;
      await this.refresh();
    }
    return this.current;
  }

  /** Resolves once the server knows of the last save from within the review. */
  saving: Promise<unknown> = Promise.resolve();

  /** Resolves once the tabs fit the open review. */
  tidying: Promise<unknown> = Promise.resolve();

  /** Reads the open review again. */
  readonly refresh = coalesce(async () => {
    const { wanted } = this;
    const review = await wanted?.repository.request("lanehand/review/show", { id: wanted.id }).catch((error: unknown) => {
      if (!failedWith(error, "NotFound")) throw error;
    });
    if (wanted !== this.wanted) return;
    this.active = wanted && review?.files.length ? new OpenReview(wanted.repository, review) : undefined;
    if (!this.active) this.wanted = undefined;
    this.changed.fire();
  });

  private async list(): Promise<void> {
    for (const repository of this.context.repositories.filter(({ state }) => state)) {
      this.summaries.set(repository, (await repository.request("lanehand/review/list", {})).reviews);
    }
    await this.refresh();
  }
}

/** A review with the repository that it belongs to. */
export class OpenReview {
  private byUri?: Map<string, ReviewFile>;

  constructor(
    readonly repository: Repository,
    readonly review: Review,
  ) {}

  is(repository: Repository | undefined, id: string): boolean {
    return repository === this.repository && id === this.review.id;
  }

  file(path: string | undefined): ReviewFile | undefined {
    return this.review.files.find((file) => file.path === path);
  }

  /** The file on disk. */
  uri({ path }: { path: string }): vscode.Uri {
    return fileUri(this.repository, this.review.root, path);
  }

  fileAt(uri: vscode.Uri): ReviewFile | undefined {
    this.byUri ??= new Map(this.review.files.map((file) => [this.uri(file).toString(), file]));
    return this.byUri.get(uri.toString());
  }
}
