import type { Context } from "../core/context";
import { registerSessionCommands } from "./commands";
import { registerRewinding } from "./rewind";
import { registerSessionTree } from "./tree";

export function registerSessions(context: Context): void {
  registerSessionTree(context);
  registerSessionCommands(context);
  registerRewinding(context);
  context.when("session", () => context.selected?.session.actions.join(" ") ?? "");
  context.on("lanehand/reveal", (repository, { session, review }) => session && !review && context.reveal(repository, session));
}
