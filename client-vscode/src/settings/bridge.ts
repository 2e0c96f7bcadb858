import type { Methods, Remedy, SettingsRef } from "@protocol";

/** The server's methods that the page may call. */
export const relayed = [
  "lanehand/decision/list",
  "lanehand/grant/forget",
  "lanehand/grant/list",
  "lanehand/settings/addServer",
  "lanehand/settings/page",
  "lanehand/settings/set",
] as const;

export type Intents = Pick<Methods, (typeof relayed)[number]> & EditorIntents;

export interface EditorIntents {
  openFile: { params: SettingsRef; result: unknown };
  remedy: { params: { remedy: Remedy }; result: unknown };
}

export interface Pushes {
  /** Names the workspace folder. It comes again whenever what the page shows may be out of date. */
  refresh: { folder: string; name: string };
}
