import { useMemo } from "preact/hooks";
import { CopyButton } from "../CopyButton";
import { highlight } from "./highlight";

export function CodeBlock({ language, code }: { language: string; code: string }) {
  const coloured = useMemo(() => highlight(language, code), [language, code]);
  return (
    <div class="code-block">
      <div class="code-head row dim">
        <span class="grow ellipsis">{language}</span>
        <CopyButton label="Copy code" text={code} />
      </div>
      <pre>
        <code>{coloured}</code>
      </pre>
    </div>
  );
}
