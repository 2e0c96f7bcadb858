import type { Remedy } from "@protocol";

/** The button and the command for each next step that the server can name. */
export const remedies: Record<Remedy, { title: string; command: string }> = {
  trust: { title: "Review Settings", command: "lanehand.trust" },
  setup: { title: "Set Up an Agent", command: "lanehand.setup" },
  clear: { title: "Clear Conversation", command: "lanehand.session.clear" },
  switchAgent: { title: "Use Another Agent", command: "lanehand.session.switchAgent" },
};
