import type { Usage } from "@protocol";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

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
  return `${atLeast ? "≥" : ""}${short.format((inputTokens ?? 0) + (outputTokens ?? 0))} tokens`;
}

export function cost({ cost: amount, currency = "" }: Usage = {}): string | undefined {
  return amount === undefined ? undefined : `${amount.toFixed(2)} ${currency}`.trim();
}

export function firstLine(text = ""): string {
  return clip(text.trimStart().split("\n", 1)[0] ?? "", 200);
}

export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}
