//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"lanehand/server/e2e/harness"
)

// nodeProject has js-debug-adapter on its PATH.
func nodeProject(t *testing.T, script string, files map[string]string) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, script, files)
	host, err := os.ReadFile("testdata/e2e-debug/host.cjs")
	harness.Must(t, err)
	bin := filepath.Join(p.Work, "adapter")
	extension := filepath.Join(os.Getenv("LANEHAND_TOOLS"), "code-server/share/code-server/lib/vscode/extensions/ms-vscode.js-debug")
	p.Write("../adapter/host.cjs", string(host))
	p.Write("../adapter/js-debug-adapter", fmt.Sprintf("#!/bin/sh\nexec node '%s/host.cjs' '%s' \"$@\"\n", bin, extension))
	harness.Must(t, os.Chmod(filepath.Join(bin, "js-debug-adapter"), 0o755))
	p.Env = p.Env.With("PATH=" + p.Env.Get("PATH") + ":" + bin)
	return p
}

func TestE2EDebugNodeTest(t *testing.T) {
	t.Parallel()
	p := nodeProject(t, "", map[string]string{
		"package.json": `{"type": "module", "scripts": {"test": "MARK=- node --test"}}`,
		"slug.js": `export function slug(title) {
  if (!title) throw new RangeError("empty");
  return title.replace(" ", "_");
}
`,
		"slug.test.js": `import assert from "node:assert";
import { describe, it } from "node:test";
import { slug } from "./slug.js";
describe("slug", () => {
  it("also joins (a+b)", () => assert.fail());
  it("joins (a+b)", () => {
    assert.throws(() => slug(""));
    const mark = process.env.MARK;
    for (const title of ["a", "a b"]) {
      const got = slug(title);
      assert.equal(got, title.replace(" ", mark));
    }
  });
});
`,
	})
	call := debugClient(t, p)
	call("test_run", `{}`, `2 failed`, `with debug set`)
	call("debug_start", `{"test": "slug.test.js::slug > joins (a+b)", "breakpoints": ["slug.js:3 if title == 'a'", "slug"]}`,
		`Stopped at slug.js:3 in slug`, `slug is not set: this debugger needs FILE:LINE`)
	call("debug_step", `{"action": "out"}`, `Stopped at slug.test.js:1[01]`)
	call("debug_step", `{"action": "continue"}`, `slug.test.js:11 .*AssertionError`, `got = 'a_b'`, `title = 'a b'`, `mark = '-'`)
	call("debug_eval", `{"expression": "got.length + 1"}`, `\] 4$`)
	call("debug_step", `{"action": "continue"}`, `has ended`)
}

// Vitest runs a test in a second process, and from code that it has transformed.
func TestE2EDebugVitestAndJest(t *testing.T) {
	t.Parallel()
	const body = `test("sums", () => {
  const got = 5 + 7;
  expect(got).toBe(13);
});
`
	for runner, file := range map[string]string{"vitest --globals": "sum.test.ts", "jest": "sum.test.js"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			p := nodeProject(t, "", map[string]string{"package.json": `{"scripts": {"test": "` + runner + `"}}`, file: body})
			harness.Must(t, os.Symlink(filepath.Join(os.Getenv("LANEHAND_TOOLS"), "js/node_modules"), filepath.Join(p.Dir, "node_modules")))
			debugClient(t, p)("debug_start", `{"test": "sums"}`, `Stopped at `+file+`:3 `, `got = 12`)
		})
	}
}
