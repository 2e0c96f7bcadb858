/** The word being completed: a slash command that starts the prompt, or an `@` that starts a word. */
export interface Trigger {
  sign: "/" | "@";
  query: string;
  start: number;
  end: number;
}

export function triggerAt(text: string, caret: number): Trigger | undefined {
  let start = caret;
  while (start > 0 && !/\s/.test(text.charAt(start - 1))) start--;
  const sign = text.charAt(start);
  if (start === caret || !(sign === "@" || (sign === "/" && start === 0))) return undefined;
  return { sign, query: text.slice(start + 1, caret), start, end: caret };
}
