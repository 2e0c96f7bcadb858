import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChild, Fragment, h } from "preact";
import { useMemo } from "preact/hooks";
import { CodeBlock } from "./CodeBlock";
import { FileReference, WebLink } from "./links";
import { fileInLink, fileInText, splitAtFiles, webAddress } from "../../references";

/** An agent's Markdown. Tokens become elements directly, so no text is ever parsed as HTML. */
export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{elements(parser.parse(text, {}))}</div>, [text]);
}

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
// `main.py` and `README.md` are files, not web sites.
parser.linkify.set({ fuzzyLink: false });
// Every target reaches `link` below, which makes plain text of all but web addresses and files.
parser.validateLink = () => true;

parser.core.ruler.push("checkbox", ({ tokens, Token }) => {
  tokens.forEach(({ children }, i) => {
    const first = tokens[i - 2]?.type === "list_item_open" ? children?.[0] : undefined;
    const [box, mark] = (first?.type === "text" ? /^\[([ xX])\](?= )/.exec(first.content) : null) ?? [];
    if (!first || !box) return;
    first.content = first.content.slice(box.length);
    children?.unshift(Object.assign(new Token("checkbox", "input", 0), { content: mark }));
  });
});

function elements(tokens: Token[]): ComponentChild[] {
  const top: ComponentChild[] = [];
  const open: { token: Token; children: ComponentChild[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    const linked = open.some((outer) => outer.token.type === "link_open");
    (open.at(-1)?.children ?? top).push(closed ? container(closed.token, closed.children) : leaf(token, linked));
  }
  return top;
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return h(Fragment, null, ...children);
  switch (token.tag) {
    case "a":
      return link(String(token.attrGet("href")), children);
    case "ol":
      return h("ol", { start: Number(token.attrGet("start") ?? 1) }, ...children);
    case "table":
      return <div class="table">{h("table", null, ...children)}</div>;
    case "th":
    case "td":
      return h(token.tag, { class: String(token.attrGet("style") ?? "").replace("text-align:", "align-") }, ...children);
    default:
      return h(token.tag, null, ...children);
  }
}

function leaf(token: Token, inLink: boolean): ComponentChild {
  const { content } = token;
  switch (token.type) {
    case "checkbox":
      return <input type="checkbox" checked={content !== " "} disabled />;
    case "inline":
      return elements(token.children ?? []);
    case "fence":
    case "code_block":
      return <CodeBlock language={token.info.trim().split(/\s/)[0] ?? ""} code={content.replace(/\n$/, "")} />;
    case "code_inline": {
      const file = inLink ? undefined : fileInText(content);
      const code = <code>{content}</code>;
      return file ? <FileReference file={file}>{code}</FileReference> : code;
    }
    case "image": {
      const label = `Image: ${content || "untitled"}`;
      return inLink ? label : link(String(token.attrGet("src")), [label]);
    }
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      if (inLink) return content;
      return splitAtFiles(content).map(({ text, file }) => (file ? <FileReference file={file}>{text}</FileReference> : text));
  }
}

function link(target: string, children: ComponentChild[]): ComponentChild {
  const address = webAddress(target);
  if (address) return <WebLink address={address}>{children}</WebLink>;
  const file = fileInLink(parser.normalizeLinkText(target));
  return file ? <FileReference file={file}>{children}</FileReference> : children;
}
