/** A number with its noun: "1 file", "2 files". */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Joins the parts that have something to say. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** A date and time from Unix milliseconds, in the user's own format. */
export function moment(milliseconds: number): string {
  return new Date(milliseconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function firstLine(text = ""): string {
  return clip(text.trimStart().split("\n", 1)[0] ?? "", 200);
}

export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** Spells out the characters that would hide or reorder text, so that what is approved is what was read. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16) ?? ""}}`);
}

/** For the places that show only plain text. The server's messages put commands between backticks. */
export function withQuotes(text: string): string {
  return text.replace(/`([^`\n]+)`/g, "“$1”");
}

/** Keeps `$(name)` in someone else's text from becoming an icon, in a lens or the status bar. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function money(amount: number, currency = ""): string {
  const figure = amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2);
  return currency === "USD" ? `$${figure}` : `${figure} ${currency}`.trim();
}

/** A view's badge. VS Code lists every badge's tooltip on the view's icon, so there is none for nothing. */
export function badge(value: number, tooltip: string): { value: number; tooltip: string } | undefined {
  return value > 0 ? { value, tooltip } : undefined;
}
