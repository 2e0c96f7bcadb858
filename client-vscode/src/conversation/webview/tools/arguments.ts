/** One argument of a tool call. `text` is a string's own characters, and JSON for anything else. */
export interface Argument {
  name: string;
  kind: "string" | "json";
  text: string;
}

/** The arguments in a call's input, or nothing when it is not an object that survives being parsed. */
export function parseArguments(input: string): Argument[] | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(input, refuseRounded);
  } catch {
    return undefined;
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) return undefined;
  return Object.entries(parsed).map(([name, value]: [string, unknown]) =>
    typeof value === "string"
      ? { name, kind: "string", text: value }
      : { name, kind: "json", text: JSON.stringify(value, null, 2) },
  );
}

function refuseRounded(_: string, value: unknown): unknown {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) throw new RangeError("the number would be rounded");
  return value;
}

/** The input that the arguments make. */
export function joinArguments(values: Argument[]): string {
  const members = values.map(
    ({ name, kind, text }) => `${JSON.stringify(name)}: ${kind === "string" ? JSON.stringify(text) : text}`,
  );
  return `{${members.join(", ")}}`;
}

/** Why a text is not JSON, or nothing. */
export function syntaxProblem(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return `This is not JSON: ${(error as SyntaxError).message}`;
  }
}

/** The arguments on one short line. */
export function summarize(input: string, shorten: (path: string) => string): string {
  const line = parseArguments(input)?.map(({ name, text }) => `${name}: ${shorten(text).slice(0, 120)}`);
  return (line?.join(", ") ?? input).slice(0, 300).replace(/\s+/g, " ");
}
