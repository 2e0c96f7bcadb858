import { useMemo } from "preact/hooks";
import { visible } from "../../../core/words";
import { parseArguments } from "./arguments";
import { LongText } from "./LongText";

/** A call's arguments by name, with strings as they are rather than escaped. */
export function ArgumentList({ input }: { input: string }) {
  const values = useMemo(() => parseArguments(input), [input]);
  if (!values) return <LongText title="input.json" text={input} clean={visible} />;
  if (values.length === 0) return <div class="dim">No arguments</div>;
  return (
    <dl class="arguments">
      {values.map(({ name, text }) => (
        <div key={name}>
          <dt class="dim">{visible(name)}</dt>
          <dd>
            <LongText title={name} text={text} clean={visible} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
