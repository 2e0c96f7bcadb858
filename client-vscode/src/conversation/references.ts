/** A file, and perhaps a line in it, that a text seems to name. */
export interface FileAt {
  path: string;
  line?: number;
}

const longestPath = 400;
const position = /(?::(\d+)(?:[:-]\d+)?|#L(\d+)(?:C\d+)?(?:-L?\d+)?)$/;

/** The file that a word or a code span names: `a/b.go`, `b.go:12`, `b.go:12:3`, `b.go#L12-L20`. */
export function fileInText(text: string): FileAt | undefined {
  const file = located(text);
  return file && /[\\/.]\p{L}[^\s\\/()]*$/u.test(file.path) ? file : undefined;
}

/** The file that a link's target names. */
export function fileInLink(target: string): FileAt | undefined {
  return located(target.replace(/^file:\/\/(?:\/(?=[a-z]:)|(?=\/))/i, ""));
}

function located(text: string): FileAt | undefined {
  if (text.length > longestPath) return undefined;
  const at = position.exec(text);
  const path = text.slice(0, at?.index);
  // A drive letter is the only thing before a colon that is not a scheme.
  if (!/^(?:[a-z]:[\\/])?[^:#]+$/i.test(path)) return undefined;
  return at ? { path, line: Number(at[1] ?? at[2]) } : { path };
}

/** Splits prose into plain stretches and the words that may be files. */
export function splitAtFiles(prose: string): { text: string; file?: FileAt }[] {
  const parts = [];
  let from = 0;
  for (const { 0: word, index } of prose.matchAll(/[^\s,;()[\]"'“”]+/g)) {
    if (word.length > longestPath) continue;
    const text = word.replace(/[.:!?]+$/, "");
    const file = fileInText(text);
    if (!file) continue;
    parts.push({ text: prose.slice(from, index) }, { text, file });
    from = index + text.length;
  }
  return [...parts, { text: prose.slice(from) }];
}

/** The address, if it is one that a browser opens. Other schemes can run commands in the editor. */
export function webAddress(target: string): string | undefined {
  if (!URL.canParse(target)) return undefined;
  const { protocol, href } = new URL(target);
  return protocol === "https:" || protocol === "http:" ? href : undefined;
}
