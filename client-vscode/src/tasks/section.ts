import * as vscode from "vscode";
import type { Task, TaskPage, TaskQuery } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import { byRepository, icon, type Row, RowTree } from "../core/tree";
import type { Boards, Overview } from "./boards";

const pageSize = 50;

/** A tree of the task panel. It asks the server only while it is visible, and only for what is unfolded, a page at a time. */
export class Section {
  readonly view: vscode.TreeView<Row>;
  readonly redraw: () => void;

  private readonly unfolded = new Map<string, boolean>();
  private readonly limits = new Map<string, number>();

  constructor(
    context: Context,
    boards: Boards,
    private readonly name: string,
    rowsOf: (overview: Overview) => Promise<Row[]>,
    dragAndDropController?: vscode.TreeDragAndDropController<Row>,
  ) {
    const tree = context.own(new RowTree(`lanehand.tasks.${name}`, { canSelectMany: true, dragAndDropController }));
    tree.awaitFirstRows();
    this.view = tree.view;
    const draw = coalesce(async () => {
      if (!this.view.visible) return;
      const groups = boards.all.map(async (overview) => ({ repository: overview.repository, rows: await rowsOf(overview) }));
      tree.show(byRepository(await Promise.all(groups)));
    });
    this.redraw = () => context.quietly(draw);

    boards.onDidChange(this.redraw);
    context.own(this.view.onDidChangeVisibility(this.redraw));
    context.own(this.view.onDidCollapseElement(({ element }) => this.unfolded.set(element.id ?? "", false)));
    context.own(
      this.view.onDidExpandElement(({ element }) => {
        this.unfolded.set(element.id ?? "", true);
        this.redraw();
      }),
    );
    context.command(`tasks.${name}.more`, (id: string) => {
      this.limits.set(id, this.limit(id) * 2);
      this.redraw();
    });
  }

  /** A row whose children are read only while it is unfolded. */
  async group<R extends Row & { id: string }>(row: R, atFirst: Fold, children: () => Promise<Row[]>): Promise<R> {
    // The editor would keep a row folded that it has known without children.
    const id = `${row.id} group`;
    const open = this.unfolded.get(id) ?? atFirst === "unfolded";
    this.unfolded.set(id, open);
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    return {
      ...row,
      id,
      collapsibleState: open ? Expanded : Collapsed,
      children: open ? await children() : [{ label: "Loading…" }],
    };
  }

  /** The first tasks that a query chooses, and a row that offers more. `id` names the list. */
  async tasks(
    { repository }: Overview,
    id: string,
    query: TaskQuery,
    rowOf: (task: Task) => Row,
  ): Promise<{ rows: Row[]; page: TaskPage }> {
    const page = await repository.request("lanehand/task/list", { ...query, limit: this.limit(id) });
    // A task that moves between two lists can be in both for a moment, and ids must not repeat.
    const rows = page.tasks.map((task) => ({ ...rowOf(task), id: `${id} ${task.id}` }));
    return { rows: [...rows, ...this.more(id, page.total - rows.length)], page };
  }

  /** The same for a list that is already here. */
  async first<T>(id: string, items: T[], rowOf: (item: T, index: number) => Row | Promise<Row>): Promise<Row[]> {
    const rows = await Promise.all(items.slice(0, this.limit(id)).map(async (item, index) => rowOf(item, index)));
    return [...rows, ...this.more(id, items.length - rows.length)];
  }

  private limit(id: string): number {
    return this.limits.get(id) ?? pageSize;
  }

  private more(id: string, left: number): Row[] {
    if (left <= 0) return [];
    const command = { title: "Show More", command: `lanehand.tasks.${this.name}.more`, arguments: [id] };
    return [{ label: "Show More", description: `${left.toLocaleString("en")} left`, iconPath: icon("ellipsis"), command }];
  }
}

type Fold = "unfolded" | "folded";

/** Only the first few groups of a list start unfolded, since each costs a request at every change. */
export function foldAt(index: number): Fold {
  return index < 10 ? "unfolded" : "folded";
}

/** Lets the user switch a section between layouts, by the commands `tasks.NAME.LAYOUT`. Returns a reader of the choice. */
export function layouts<L extends string>(context: Context, name: string, choices: [L, ...L[]], redraw: () => void): () => L {
  const key = `${name}Layout`;
  const { workspaceState } = context.extension;
  const chosen = () => workspaceState.get<L>(key, choices[0]);
  const changed = context.own(new vscode.EventEmitter<void>());
  context.when(key, chosen, changed.event);
  for (const choice of choices) {
    context.command(`tasks.${name}.${choice}`, async () => {
      await workspaceState.update(key, choice);
      changed.fire();
      redraw();
    });
  }
  return chosen;
}
