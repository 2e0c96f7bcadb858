import { common, createLowlight } from "lowlight";
import type { ComponentChild } from "preact";

/** Past this many characters, colouring a block as it streams would drop frames. */
const longestColoured = 10_000;

let colourer: ReturnType<typeof createLowlight> | undefined;

type Node = ReturnType<ReturnType<typeof createLowlight>["highlight"]>["children"][number];

/** The code in coloured spans, or as it is when the language is unknown. */
export function highlight(language: string, code: string): ComponentChild {
  colourer ??= createLowlight(common);
  if (code.length > longestColoured || !colourer.registered(language)) return code;
  return colourer.highlight(language, code).children.map(span);
}

function span(node: Node): ComponentChild {
  if (node.type === "text") return node.value;
  if (node.type !== "element") return null;
  return <span class={[node.properties.className].flat().join(" ")}>{node.children.map(span)}</span>;
}
