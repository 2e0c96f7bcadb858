import { useLayoutEffect, useRef } from "preact/hooks";
import { type Argument, joinArguments, parseArguments, syntaxProblem } from "../tools/arguments";

/** The texts of the arguments that have been changed, by name. */
export type Edits = Record<string, string>;

/** A call's input under some edits: the new input once it differs, and whether it cannot be sent as it is. */
export function edited(input: string, edits: Edits): { input?: string; broken?: boolean } {
  if (Object.keys(edits).length === 0) return {};
  const values = fieldsOf(input, edits);
  return { input: parseArguments(input)?.length ? joinArguments(values) : values[0]?.text, broken: values.some(problem) };
}

/** One for each argument, or one for the whole input when it has no named arguments. */
function fieldsOf(input: string, edits: Edits): Argument[] {
  const named = parseArguments(input) ?? [];
  const fields: Argument[] = named.length > 0 ? named : [{ name: "Arguments", kind: "json", text: input }];
  return fields.map((field) => (Object.hasOwn(edits, field.name) ? { ...field, text: edits[field.name] ?? "" } : field));
}

export function ArgumentEditor({ input, edits, onEdit }: { input: string; edits: Edits; onEdit: (edits: Edits) => void }) {
  const form = useRef<HTMLDivElement>(null);
  // Edits that come back with a draft must not take the focus.
  useLayoutEffect(() => {
    if (Object.keys(edits).length === 0) form.current?.querySelector("textarea")?.focus();
  }, []);

  const change = (name: string, typed: string) => {
    const original = fieldsOf(input, {}).find((field) => field.name === name)?.text;
    // A text area turns every line end into a bare line feed.
    const text = original?.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed;
    const others = Object.entries(edits).filter(([other]) => other !== name);
    onEdit(Object.fromEntries(text === original ? others : [...others, [name, text]]));
  };
  return (
    <div ref={form} class="arguments">
      {fieldsOf(input, edits).map((value) => (
        <div key={value.name}>
          <label>
            <span class="dim">{value.name}</span>
            <textarea
              class="field code"
              spellcheck={false}
              aria-invalid={Boolean(problem(value))}
              value={value.text}
              onInput={(event) => change(value.name, event.currentTarget.value)}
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
