import { renderToString } from "preact-render-to-string";
import { describe, expect, test } from "vitest";
import { type Store, StoreContext } from "../store";
import { FileFinder } from "./fileFinder";
import { Markdown } from "./Markdown";

/** The HTML of a text, in a project that has these files. */
async function html(text: string, ...existing: string[]): Promise<string> {
  const files = new FileFinder(() => Promise.resolve(existing));
  await files.exists("");
  const store = { files, shortPath: (path: string) => path } as Store;
  return renderToString(
    <StoreContext.Provider value={store}>
      <Markdown text={text} />
    </StoreContext.Provider>,
  );
}

function tags(page: string): string[] {
  return [...new Set([...page.matchAll(/<([a-z][a-z0-9]*)/gi)].map(([, tag = ""]) => tag))].sort();
}

describe("an agent's text stays text", () => {
  test.each([
    "<script>alert(1)</script>",
    '<img src="https://example.com/a.png" onerror="alert(1)">',
    '<a href="command:workbench.action.terminal.new">run</a>',
    "<style>.question { display: none }</style>",
    '<iframe src="https://example.com"></iframe>',
    '<form action="https://example.com"><button>Allow</button></form>',
    "&lt;b&gt;bold&lt;/b&gt; &#60;i&#62;",
  ])("markup: %s", async (text) => {
    const page = await html(text.replaceAll("https://", "//"));
    expect(page).toContain("&lt;");
    expect(tags(page)).toEqual(["div", "p"]);
  });

  test.each([
    "[run](command:workbench.action.terminal.new)",
    "[run](COMMAND:workbench.action.terminal.new?%5B%5D)",
    "[run](command&#58;workbench.action.terminal.new)",
    "[run](command%3Aworkbench.action.terminal.new)",
    "[run][x]\n\n[x]: command:workbench.action.terminal.new",
    "<command:run>",
    "[run](javascript:alert(1))",
    "[run](vscode://publisher.extension/act)",
    "[run](data:text/html,hello)",
  ])("a link that could run something: %s", async (text) => {
    const page = await html(text, "command:workbench.action.terminal.new");
    expect(page).toContain("run");
    expect(tags(page)).toEqual(["div", "p"]);
  });

  test("an image is a link, and is not loaded", async () => {
    const page = await html("![chart](https://example.com/a.png?secret=1)");
    expect(page).toContain('title="https://example.com/a.png?secret=1">Image: chart<');
    expect(page).not.toMatch(/<img|src=|href=/);
  });

  test("a link's tooltip is its real address", async () => {
    expect(await html('[https://good.example](https://other.example/ "https://good.example")')).toContain(
      'title="https://other.example/"',
    );
  });

  test("a code block's language and code are escaped", async () => {
    const page = await html('```"><img/src=x>\n<b>\n```\n\n```html\n<img src=x onerror=alert(1)>\n```');
    expect(tags(page)).toEqual(["button", "code", "div", "pre", "span"]);
    expect(page).toContain("hljs-tag");
  });
});

describe("file references", () => {
  test("are links in prose, code and link targets, with their line", async () => {
    const page = await html("See src/a.go:12, `b.py` and [this](my%20docs/é.md#L3).", "src/a.go", "b.py", "my docs/é.md");
    expect([...page.matchAll(/title="([^"]*)"/g)].map(([, title]) => title)).toEqual([
      "Open src/a.go at line 12",
      "Open b.py",
      "Open my docs/é.md at line 3",
    ]);
  });

  test("stay text when there is no such file", async () => {
    expect(await html("Call `fmt.Println` in main.py.")).toBe(
      '<div class="markdown"><p>Call <code>fmt.Println</code> in main.py.</p></div>',
    );
  });
});

test("lists, tables and a code block that is still streaming are drawn", async () => {
  const page = await html("3. one\n4. **two**\n\n| a |\n|--:|\n| 1 |\n\n```\nunfinished");
  expect(page).toContain('<ol start="3"><li>one</li><li><strong>two</strong></li></ol>');
  expect(page).toContain('<td class="align-right">1</td>');
  expect(page).toContain("<pre><code>unfinished</code></pre>");
});
