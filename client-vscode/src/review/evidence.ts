import type { EvidenceState } from "@protocol";
import { icon } from "../core/tree";

/** The icon of a test result. A result from before states were recorded has none. */
export function evidenceIcon(state: EvidenceState = "none") {
  return icon(...looks[state]);
}

/** Whether a result is one to see even while its row is folded. */
export function isDoubtful(state: EvidenceState = "none"): boolean {
  return state !== "passed" && state !== "none";
}

const warning = "problemsWarningIcon.foreground";

const looks: Record<EvidenceState, [name: string, colour?: string]> = {
  passed: ["pass", "testing.iconPassed"],
  failed: ["error", "testing.iconFailed"],
  incomplete: ["warning", warning],
  outOfDate: ["history", warning],
  none: ["beaker"],
};
