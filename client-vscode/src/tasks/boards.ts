import { setTimeout as pause } from "node:timers/promises";
import type { Board, Manager, Section } from "@protocol";
import { coalesce } from "../core/coalesce";
import type { Context } from "../core/context";
import type { Repository } from "../core/repository";
import { Signal } from "../core/signal";

/** Each repository's goals, queues, counts and Manager. Tasks are read only by the views that show them. */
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
    context.on("lanehand/boardChanged", () => context.quietly(refresh));
  }

  count(section: Section): number {
    return this.all.reduce((sum, { board }) => sum + (board.counts[section] ?? 0), 0);
  }
}

export interface Overview {
  repository: Repository;
  board: Board;
  /** Absent while the settings cannot be read, which a notice already says. */
  manager?: Manager;
}

async function read(repository: Repository): Promise<Overview> {
  const [board, manager] = await Promise.all([
    repository.request("lanehand/board", {}),
    repository.request("lanehand/manager/get", {}).catch(() => undefined),
  ]);
  return { repository, board, manager };
}
