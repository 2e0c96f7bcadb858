package e2e

import (
	"testing"

	"lanehand/server/e2e/harness"
)

func TestStandardEditorShowsUntestedLines(t *testing.T) {
	t.Parallel()
	const script = `on No passing test runs
say I will not.
on Change the prices
run sed -i.bak -e 's|/ 5|/ 4|' -e 's/-cents/0 - cents/' -e 's/20/25/' prices.go prices_test.go && rm *.bak
`
	p := harness.NewProject(t, script, map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n",
		"prices.go": "package shop\n\nfunc Tax(cents int) int {\n\treturn cents / 5\n}\n\n" +
			"func Refund(cents int) int {\n\treturn -cents\n}\n",
		"prices_test.go": "package shop\n\nimport \"testing\"\n\n" +
			"func TestTax(t *testing.T) {\n\tif Tax(100) != 20 {\n\t\tt.Fail()\n\t}\n}\n",
	})
	p.Run("lanehand", "run", "Change the prices")
	p.Run("lanehand", "review", "test", "S1")
	e := p.StartEditor("lanehand", "lsp")
	e.Initialize(nil)
	e.Open("prices.go", "go")
	take := func(title string) {
		t.Helper()
		harness.Until(t, title, func() bool {
			offered := codeActions(e, "prices.go", harness.Range(3, 0, 3, 0), object{"diagnostics": []any{}})
			for _, action := range offered {
				if action.Get("title").Str == title {
					e.Request("workspace/executeCommand", action.Get("command").Value())
					return true
				}
			}
			return false
		})
	}

	marks := e.Await("textDocument/publishDiagnostics", "diagnostics.#==3").Get("diagnostics")
	wantIn(t, marks.Get("0.message").Str, "Tested by TestTax")
	wantIn(t, marks.Get("2.message").Str, "No passing test runs this line.")
	if got := marks.Get("2.[severity,range.start.line]").Raw; got != "[2,7]" {
		t.Errorf("the severity and line of the warning are %s", got)
	}

	take("Go to the next untested change")
	shown := e.Await("window/showDocument", "selection.start.line==7")
	wantIn(t, shown.Get("uri").Str, "/prices.go")
	e.Await("window/showMessage", `message%"*is at prices.go:8."`)

	take("Ask the agent to cover the untested lines")
	e.Await("window/showMessage", `message%"I will not.*"`)

	take("Reject this change")
	e.Await("window/showMessage", `message%"Tests of S1: *1 failed*"`)
	e.Heard()
	take("Run the review's tests")
	e.Await("window/showMessage", `message%"Tests of S1: *1 failed*"`)
}
