import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Argument, joinArguments, parseArguments, syntaxProblem } from "../tools/arguments";

/** The state of an edit: the new input once it differs, and whether it cannot be sent as it is. */
export interface Edit {
  input?: string;
  broken?: boolean;
}

/** A field for each argument, or one for the whole input when it has no named arguments. */
export function ArgumentEditor({ input, onEdit }: { input: string; onEdit: (edit: Edit) => void }) {
  const named = useMemo(() => parseArguments(input) ?? [], [input]);
  const original: Argument[] = named.length > 0 ? named : [{ name: "Arguments", kind: "json", text: input }];
  const [values, setValues] = useState(original);
  const form = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => form.current?.querySelector("textarea")?.focus(), []);

  const change = (at: number, typed: string) => {
    // A text area turns every line end into a bare line feed.
    const text = original[at]?.text.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed;
    const next = values.map((value, i) => (i === at ? { ...value, text } : value));
    setValues(next);
    if (next.every((value, i) => value.text === original[i]?.text)) onEdit({});
    else onEdit({ input: named.length > 0 ? joinArguments(next) : text, broken: next.some(problem) });
  };
  return (
    <div ref={form} class="arguments">
      {values.map((value, i) => (
        <div key={value.name}>
          <label>
            <span class="dim">{value.name}</span>
            <textarea
              class="field code"
              spellcheck={false}
              aria-invalid={Boolean(problem(value))}
              value={value.text}
              onInput={(event) => change(i, event.currentTarget.value)}
            />
          </label>
          <div class="problem" role="status">
            {problem(value)}
          </div>
        </div>
      ))}
    </div>
  );
}

function problem({ kind, text }: Argument): string | undefined {
  return kind === "json" ? syntaxProblem(text) : undefined;
}
