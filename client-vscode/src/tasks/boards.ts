import { setTimeout as pause } from "node:timers/promises";
import type { Board, Manager, Section, Status, StatusItem, StatusKind } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { Signal } from "../core/signal";

/** Each repository's goals, queues, counts, status and Manager. Tasks are read only by the views that show them. */
export class Boards {
  all: Overview[] = [];

  private readonly changed = new Signal();
  readonly onDidChange = this.changed.event;

  constructor(context: Context) {
    const refresh = coalesce(async () => {
      this.all = await Promise.all(context.repositories.filter(({ state }) => state).map(read));
      this.changed.fire();
      // Busy queues change the board far more often than anyone can read it.
      await pause(200);
    });
    context.onDidLoad(() => context.quietly(refresh));
    for (const event of ["lanehand/boardChanged", "lanehand/sessionChanged", "lanehand/questionsChanged"] as const)
      context.on(event, () => context.quietly(refresh));
  }

  /** What `lanehand status` lists as one kind. */
  listed(kind: StatusKind): { repository: Repository; item: StatusItem }[] {
    return this.all.flatMap(({ repository, status }) =>
      [...status.needsYou, ...status.running].filter((item) => item.kind === kind).map((item) => ({ repository, item })),
    );
  }

  count(section: Section): number {
    return this.all.reduce((sum, { board }) => sum + (board.counts[section] ?? 0), 0);
  }
}

export interface Overview {
  repository: Repository;
  board: Board;
  status: Status;
  /** Absent while the settings cannot be read, which a notice already says. */
  manager?: Manager;
}

async function read(repository: Repository): Promise<Overview> {
  const [board, status, manager] = await Promise.all([
    repository.request("lanehand/board", {}),
    repository.request("lanehand/status", {}),
    repository.request("lanehand/manager/get", {}).catch(() => undefined),
  ]);
  return { repository, board, status, manager };
}
