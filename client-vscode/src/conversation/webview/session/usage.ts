import type { Meter, Usage } from "@protocol";
import { compact, moment, money } from "../../../core/words";

/** One figure of a session's usage, short for the footer and exact for its tooltip. */
interface Figure {
  text: string;
  exact: string;
  unknown?: boolean;
}

/** Tokens, cost and context. What the agent does not report is unknown, never zero. */
export function figures(usage: Usage): Figure[] {
  if (Object.keys(usage).length === 0) return [unknown("Usage")];
  return [tokens(usage), cost(usage), context(usage)];
}

/** The fullest of an account's limits, with all of them in its tooltip. */
export function quota(meters: Meter[]): Figure[] {
  const used = ({ exceeded, percent }: Meter) => (exceeded ? 100 : Math.round(percent ?? NaN));
  const known = meters.filter((meter) => used(meter) >= 0);
  if (known.length === 0) return [];
  const lines = known.map(
    (meter) => `${meter.name}: ${used(meter)}% used${meter.resets ? `, resets ${moment(meter.resets)}` : ""}`,
  );
  return [{ text: `${Math.max(...known.map(used))}% quota`, exact: lines.join("\n") }];
}

function tokens({ inputTokens, outputTokens, cachedTokens, atLeast }: Usage): Figure {
  if (inputTokens === undefined && outputTokens === undefined) return unknown("Tokens");
  const brief = (count?: number) => (count === undefined ? "?" : `${atLeast ? "≥" : ""}${compact.format(count)}`);
  const parts = `${exact(inputTokens)} in, ${exact(outputTokens)} out, ${exact(cachedTokens)} cached`;
  return {
    text: `${brief(inputTokens)} in, ${brief(outputTokens)} out`,
    exact: `Tokens: ${parts}${atLeast ? ". The agent reports only part of each turn." : ""}`,
  };
}

function cost({ cost: amount, currency }: Usage): Figure {
  if (amount === undefined) return unknown("Cost");
  const text = money(amount, currency);
  return { text, exact: `Cost: ${text}` };
}

function context({ contextUsed, contextSize }: Usage): Figure {
  if (contextUsed === undefined) return unknown("Context");
  return {
    text: `${contextSize ? `${Math.round((100 * contextUsed) / contextSize)}%` : compact.format(contextUsed)} context`,
    exact: `Context: ${exact(contextUsed)} of ${exact(contextSize)} tokens`,
  };
}

function exact(count: number | undefined): string {
  return count?.toLocaleString("en") ?? "unknown";
}

function unknown(name: string): Figure {
  return { text: `${name} unknown`, exact: `${name}: the agent has not reported it`, unknown: true };
}
