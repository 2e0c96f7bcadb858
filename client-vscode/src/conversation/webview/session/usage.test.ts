import { expect, test } from "vitest";
import type { Usage } from "@protocol";
import { figures } from "./usage";

test.each<[Usage, string[]]>([
  [{}, ["Usage unknown"]],
  [{ cost: 1.5, currency: "USD" }, ["Tokens unknown", "$1.50", "Context unknown"]],
  [
    { inputTokens: 0, outputTokens: 0, cost: 0, currency: "USD", contextUsed: 0, contextSize: 10 },
    ["0 in, 0 out", "$0.00", "0% context"],
  ],
  [
    { inputTokens: 12_345, atLeast: true, cost: 0.0042, currency: "EUR", contextUsed: 9000 },
    ["≥12.3K in, ? out", "0.0042 EUR", "9K context"],
  ],
])("usage %j reads as %j", (usage, texts) => {
  expect(figures(usage).map(({ text }) => text)).toEqual(texts);
});
