package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
)

func TestFindingsAreDiagnosticsThatFollowTheText(t *testing.T) {
	t.Parallel()
	const script = `on Review this code
mcp review_finding {"file": "a.txt", "line": 2, "severity": "error", "message": "Two is wrong."}
mcp review_finding {"file": "a.txt", "line": 3, "message": "Three is slow."}
mcp review_finding {"file": "a.txt", "line": 1, "severity": "information", "message": "One is odd."}
mcp review_finding {"file": "a.txt", "line": 99, "message": "Nowhere."}
mcp review_finding {"file": "../agent.script", "line": 1, "message": "Outside."}
on
say-prompt
`
	p := harness.NewProject(t, script, map[string]string{"a.txt": "one 😀\r\ntwo\r\nthree\r\n"})
	e := p.Editor()
	e.Open("a.txt", "plaintext")
	wantIn(t, p.Run("lanehand", "action", "review", "a.txt"), "a.txt has no line 99", "is no text file of this checkout")
	const published = "textDocument/publishDiagnostics"
	if first := e.Await(published, "diagnostics.#==3").Get("diagnostics.0"); first.Get("severity").Int() != 1 || first.Get("range.start.line").Int() != 1 {
		t.Errorf("the first finding is %s", first)
	}

	e.Tell("textDocument/didChange", object{
		"textDocument":   object{"uri": e.URI("a.txt"), "version": 2},
		"contentChanges": []object{{"range": harness.Range(1, 0, 1, 0), "text": "new\r\nlines\r\n"}},
	})
	moved := e.Await(published, "diagnostics.0.range.start.line==3").Get("diagnostics")
	if got := moved.Get("#.range.start.line").Raw; got != "[3,4,0]" {
		t.Errorf("the findings moved to the lines %s", got)
	}

	offer := func(finding, choice int) gjson.Result {
		diagnostic := moved.Array()[finding].Value().(map[string]any)
		return codeActions(e, "a.txt", diagnostic["range"].(map[string]any), object{"diagnostics": []any{diagnostic}, "triggerKind": 2})[choice]
	}
	wantIn(t, perform(t, e, offer(0, 0)).Reply, "Line 4, error, from a review", "Two is wrong.")
	e.Request("workspace/executeCommand", offer(1, 1).Get("command").Value())
	wantIn(t, p.Run("lanehand", "task", "show", "T1"), "draft", "Three is slow.", "a.txt:5: three")

	harness.StopDaemons(p.Work)
	wantIn(t, p.Run("lanehand", "findings"), "a.txt:1 information", "One is odd.")
	e.Heard()
	p.Run("lanehand", "findings", "dismiss", "F3")
	e.Await(published, "diagnostics.#==1")
}
