import type { Remedy } from "@protocol";

/** What a remedy's button says. */
export const remedyTitles: Record<Remedy, string> = { trust: "Review settings", setup: "Set up an agent", clear: "Start afresh" };
