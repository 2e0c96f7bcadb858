import type { Usage } from "@protocol";
import { compact, money } from "../core/words";

/** A run time in its two largest units: "42s", "3m 5s", "2h 10m". */
export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

/** What an agent does not report is unknown, never zero. */
export function tokens({ inputTokens, outputTokens, atLeast }: Usage = {}): string {
  if (inputTokens === undefined && outputTokens === undefined) return "tokens unknown";
  return `${atLeast ? "≥" : ""}${compact.format((inputTokens ?? 0) + (outputTokens ?? 0))} tokens`;
}

export function cost({ cost: amount, currency }: Usage = {}): string | undefined {
  return amount === undefined ? undefined : money(amount, currency);
}
