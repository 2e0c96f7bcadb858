package e2e

import (
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
)

func TestOverlappingReviewsOfferOneWayToFinish(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on First\nrun seq 0 3 > a.txt\non Second\nrun seq 0 4 > a.txt\n", map[string]string{"a.txt": "1\n2\n3\n"})
	p.Run("lanehand", "run", "First")
	p.Run("lanehand", "run", "Second")
	e := p.StartEditor("lanehand", "lsp")
	e.Initialize(nil)
	e.Open("a.txt", "plaintext")
	e.Await("textDocument/publishDiagnostics", "diagnostics.#==2")
	var titles []string
	for _, action := range codeActions(e, "a.txt", harness.Range(0, 0, 5, 0), object{"diagnostics": []any{}, "triggerKind": 2}) {
		titles = append(titles, action.Get("title").String())
	}
	all := strings.Join(titles, "\n")
	if strings.Count(all, "Accept this change (") != 2 || strings.Count(all, "Finish review: commit") != 1 {
		t.Errorf("the actions are:\n%s", all)
	}
}
