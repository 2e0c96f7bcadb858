//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
)

func TestE2EFixesAreChecked(t *testing.T) {
	t.Parallel()
	for file, text := range map[string]string{
		"a.go": "package a\n\nvar outside = 1\n\nfunc Total(count int) int {\n\treturn cuont\n}\n",
		"a.py": "import os\n\noutside = os.sep\n\ndef Total(count: int) -> int:\n    return cuont\n",
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			// The first attempt trades one problem for another, and only the check can name that one.
			script := strings.ReplaceAll("on Explain\nsay-prompt\non cuont\nedit FILE cuont cnuot\non cnuot\nedit FILE cnuot count\non\nsay I give up.\n", "FILE", file)
			p := harness.NewProject(t, script, map[string]string{"go.mod": "module a\n\ngo 1.22\n", file: text})
			tools := os.Getenv("LANEHAND_TOOLS")
			p.Env = p.Env.With("PATH=" + p.Env.Get("PATH") + ":" + tools + "/gopls/bin:" + tools + "/language-servers/node_modules/.bin")

			explained := p.Run("lanehand", "action", "explain", file+":6")
			if wantIn(t, explained, file+", lines 5 to ", "Total("); strings.Contains(explained, "outside") {
				t.Errorf("the scope is more than the function:\n%s", explained)
			}

			p.Run("lanehand", "action", "warnings", file, "--mode", "auto")
			wantIn(t, p.Read(file), "return count")
			wantIn(t, p.Run("lanehand", "review", "show", "S2"), "Checked: the problem is gone, and the file has no new one.")
			p.Run("lanehand", "review", "finish", "S2")

			// An agent that never manages is stopped, and the review says so.
			p.Write(file, strings.Replace(text, "cuont", "lost", 1))
			p.Write("../agent.script", "on\nrun echo round >> rounds.txt\n")
			p.Run("lanehand", "action", "warnings", file, "--mode", "auto")
			wantIn(t, p.Run("lanehand", "review", "show", "S3"), "Not fixed: line 6 has ")
			if rounds := strings.Count(p.Read("rounds.txt"), "round"); rounds != 4 {
				t.Errorf("the agent had %d rounds", rounds)
			}
		})
	}
}
