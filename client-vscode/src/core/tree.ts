import * as vscode from "vscode";
import type { Repository } from "./repository";

/** A tree item that carries its children. Whatever else it holds reaches the commands of its menus. */
export interface Row extends vscode.TreeItem {
  children?: Row[];
}

/** A native tree that draws the rows it is given. Rows need an `id` to keep their selection and folding. */
export class RowTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly view: vscode.TreeView<Row>;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  private rows: Row[] = [];
  private drawn = "";
  private highlighted?: string;
  private firstRows?: Promise<Row[]>;
  private release?: (rows: Row[]) => void;
  private readonly byId = new Map<string | undefined, Row>();
  private readonly parents = new WeakMap<Row, Row>();

  constructor(id: string, options?: Omit<vscode.TreeViewOptions<Row>, "treeDataProvider">) {
    this.view = vscode.window.createTreeView(id, { ...options, treeDataProvider: this });
  }

  /** For a tree that is filled as it comes into view: the editor loses a change that arrives during its first reading. */
  awaitFirstRows(): void {
    this.firstRows = new Promise((resolve) => (this.release = resolve));
  }

  show(rows: Row[]): void {
    // A redraw closes hovers and swallows a click, and most events change no row.
    const drawn = JSON.stringify(rows, [
      "id",
      "label",
      "description",
      "tooltip",
      "contextValue",
      "iconPath",
      "color",
      "children",
    ]);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.rows = rows;
    this.byId.clear();
    this.index(rows);
    if (!this.byId.has(this.highlighted)) this.highlighted = undefined;
    if (this.firstRows) this.release?.(rows);
    else this.changed.fire();
    this.firstRows = undefined;
  }

  /**
   * Moves the selection without opening the view or taking the focus. It does so once for a row: the editor reveals
   * only after a redraw, and would then open the view over whichever the user has switched to meanwhile.
   */
  highlight(id: string): void {
    const row = this.byId.get(id);
    if (!row || !this.view.visible || this.highlighted === id) return;
    this.highlighted = id;
    if (this.view.selection[0]?.id === id) return;
    // Rows that are redrawn meanwhile make this fail, and the caller then highlights again.
    this.view.reveal(row).then(undefined, () => (this.highlighted = undefined));
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.children ? { collapsibleState: vscode.TreeItemCollapsibleState.Expanded, ...row } : row;
  }

  getChildren(parent?: Row): vscode.ProviderResult<Row[]> {
    return parent ? parent.children : (this.firstRows ?? this.rows);
  }

  getParent(row: Row): Row | undefined {
    return this.parents.get(row);
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }

  private index(rows: Row[], parent?: Row): void {
    for (const row of rows) {
      this.byId.set(row.id, row);
      if (parent) this.parents.set(row, parent);
      this.index(row.children ?? [], row);
    }
  }
}

/**
 * The argument of a command that rows and the palette share. A click on a row that is being redrawn arrives with an
 * empty argument, and must not be taken for the palette, which passes none and means whatever is on screen.
 */
export function rowArgument<T>(args: (T | undefined)[]): T | undefined {
  if (args.length > 0 && !args[0]) throw new Error("That row changed as you clicked it, so nothing was done. Try again.");
  return args[0];
}

export function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour === undefined ? undefined : new vscode.ThemeColor(colour));
}

/** Puts rows under their repositories' names, if there are several. */
export function byRepository(groups: { repository: Repository; rows: Row[] }[]): Row[] {
  if (groups.length < 2) return groups[0]?.rows ?? [];
  return groups
    .filter(({ rows }) => rows.length > 0)
    .map(({ repository, rows }) => ({ id: repository.folder, label: repository.name, iconPath: icon("repo"), children: rows }));
}
