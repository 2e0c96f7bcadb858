package e2e

import (
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
)

func TestAFindingStaysUntilAFixIsKept(t *testing.T) {
	t.Parallel()
	const script = `on Review this code
mcp review_finding {"file": "a.txt", "line": 2, "message": "Two is wrong."}
`
	p := harness.NewProject(t, script, map[string]string{"a.txt": "one\ntwo\nthree\n"})
	e := p.Editor()
	p.Run("lanehand", "action", "review", "a.txt")
	wantOpen := func(when string, want bool) {
		t.Helper()
		if listed := p.Run("lanehand", "findings"); strings.Contains(listed, "Two is wrong.") != want {
			t.Fatalf("%s, the findings are: %s", when, listed)
		}
	}
	wantShown := func(diagnostics string) {
		t.Helper()
		e.Await("lanehand/findingsChanged", "")
		e.Await("textDocument/publishDiagnostics", "diagnostics.#=="+diagnostics)
	}
	wantShown("1")

	p.Write("../agent.script", "on\nfail The model is away.\n")
	p.Run("sh", "-c", "! lanehand findings fix F1")
	wantOpen("after a failure", true)

	p.Write("../agent.script", "on\nsay It looks right to me.\n")
	p.Run("lanehand", "findings", "fix", "F1")
	wantOpen("after no change", true)

	p.Write("../agent.script", "on\nrun printf 'one\\n2\\nthree\\n' > a.txt\n")
	p.Run("lanehand", "findings", "fix", "F1")
	p.Run("lanehand", "review", "reject", "S4")
	p.Run("lanehand", "review", "finish", "S4", "--no-commit")
	wantOpen("after a rejected fix", true)

	p.Run("lanehand", "findings", "fix", "F1")
	wantOpen("while the fix is in review", true)
	p.Run("lanehand", "review", "finish", "S5", "-m", "Fix two")
	wantOpen("after the commit", false)
	wantShown("0")

	p.Run("lanehand", "undo")
	wantOpen("after the undo", true)
	wantShown("1")

	p.Run("lanehand", "undo")
	wantShown("0")
	harness.StopDaemons(p.Work)
	wantOpen("after the redo and a restart", false)
}
