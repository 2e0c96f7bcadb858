//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

func TestE2ECodeTools(t *testing.T) {
	t.Parallel()
	const script = `on
mcp code_diagnostics {"path": "."}
mcp code_symbol {"name": "twice"}
mcp code_outline {"path": "secret.py"}
`
	p := harness.NewProject(t, script, map[string]string{
		"a.py":      "def twice(n: int) -> int:\n    return 2 * n\n\ntwice('x')\n",
		"secret.py": "from a import twice\ntwice('hunter2')\n",
		"b.ts":      "export const n: number = 'x';\n",
		// Were this run outside the sandbox, or in one that lets a planning session write, it would leave a file.
		".venv/bin/python":      "#!/bin/sh\ntouch \"$(dirname \"$0\")/ran\"\nexit 1\n",
		".venv/pyvenv.cfg":      "",
		".lanehand/config.toml": "[permissions]\ndeny = [\"secret.py\"]\n",
	})
	harness.Must(t, os.Chmod(filepath.Join(p.Dir, ".venv/bin/python"), 0o755))
	p.Env = p.Env.With("PATH=" + p.Env.Get("PATH") + ":" + os.Getenv("LANEHAND_TOOLS") + "/language-servers/node_modules/.bin")
	wantIn(t, p.Run("lanehand", "run", "--mode", "plan", "look"),
		"a.py:4: error: ", "b.ts:1: error: ", "twice at a.py:1-2", "Uses: 1\na.py:4: twice('x')\n", "a deny rule covers secret.py")

	// The user has no sandbox, and no deny rules.
	wantIn(t, harness.Call(t, p.Attach(), ext.CodeSymbol, ext.CodeName{Name: "twice"}).Text, "secret.py:2: ")
	if _, err := os.Stat(filepath.Join(p.Dir, ".venv/bin/ran")); err == nil {
		t.Error("the project's interpreter could write to the checkout")
	}
}
