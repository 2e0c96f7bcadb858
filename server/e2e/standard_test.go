package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.lsp.dev/uri"

	"lanehand/server/e2e/harness"
)

// takeAction waits until a line of a.txt offers a code action, and runs it.
func takeAction(t *testing.T, e *harness.Editor, line int, title string) {
	t.Helper()
	harness.Until(t, title, func() bool {
		actions := codeActions(e, "a.txt", harness.Range(line, 0, line, 0), problem(line, "change both"))
		at := slices.IndexFunc(actions, func(action gjson.Result) bool { return strings.HasPrefix(action.Get("title").Str, title) })
		if at >= 0 {
			e.Request("workspace/executeCommand", actions[at].Get("command").Value())
		}
		return at >= 0
	})
}

func TestStandardEditorReviewsAroundUnsavedEdits(t *testing.T) {
	t.Parallel()
	const text = "one\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\r\n8\r\nnine\r\n"
	p := harness.NewProject(t, "on change both\nedit a.txt one ONE\nedit a.txt nine NINE\nsay Done.\n", map[string]string{"a.txt": text})
	p.Write(".git/hooks/pre-commit", "#!/bin/sh\necho no shouting\nexit 1\n")
	harness.Must(t, os.Chmod(p.Dir+"/.git/hooks/pre-commit", 0o755))
	e := p.StartEditor("lanehand", "lsp")
	e.Initialize(nil)
	e.Open("a.txt", "plaintext")
	takeAction(t, e, 0, "Fix with agent")
	e.Tell("textDocument/didChange", object{
		"textDocument":   object{"uri": e.URI("a.txt"), "version": 2},
		"contentChanges": []object{{"range": harness.Range(4, 0, 4, 0), "text": "mine 😀\r\nmine\r\n"}},
	})
	// This editor dismisses each message request, so the answers are code actions.
	for _, change := range []string{"+ONE", "+NINE"} {
		e.Await("window/showMessage", `message%"Answer with a code action*"`)
		// An edit is shown unasked, and again on request.
		takeAction(t, e, 3, "Show in full")
		for range 2 {
			shown, err := os.ReadFile(uri.URI(e.Await("window/showDocument", "").Get("uri").Str).FsPath())
			harness.Must(t, err)
			wantIn(t, string(shown), change)
		}
		takeAction(t, e, 3, "Allow")
	}
	e.Await("window/showMessage", `message%"*has unsaved edits*"`)
	mark := e.Await("textDocument/publishDiagnostics", "diagnostics.1.range.start.line==10").Get("diagnostics.1.message").Str
	wantIn(t, mark, "To review", "-nine")
	for _, event := range e.Heard() {
		if event.Name == "workspace/applyEdit" {
			t.Errorf("the unsaved buffer was edited: %s", event.Payload)
		}
	}

	takeAction(t, e, 10, "Reject this change")
	e.Await("textDocument/publishDiagnostics", `diagnostics.1.message%"Rejected*"`)
	takeAction(t, e, 0, "Finish review: commit 1 of 2")
	output, err := os.ReadFile(uri.URI(e.Await("window/showDocument", "").Get("uri").Str).FsPath())
	harness.Must(t, err)
	wantIn(t, string(output), "no shouting")
	takeAction(t, e, 0, "Finish review without a commit")
	e.Await("textDocument/publishDiagnostics", "diagnostics.#==0")
	if got := p.Read("a.txt"); got != strings.Replace(text, "one", "ONE", 1) {
		t.Errorf("the file has %q", got)
	}
}
