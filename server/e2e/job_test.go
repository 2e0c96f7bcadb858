//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// TestE2EJobWithGoose does the main job from the command line, with real goose on the scripted model.
func TestE2EJobWithGoose(t *testing.T) {
	const source = "package shop\n\nfunc Total(n int) int {\n\treturn cuont\n}\n\n// Fee is fixed.\n//\n// It is in cents.\nconst Fee = 495\n"
	p := harness.NewProject(t, "on commit message\nsay Return the argument\n"+
		"on undefined: cuont\nedit cart.go \"return cuont\" \"return n\"\nedit cart.go 495 695\nsay Fixed.\n", map[string]string{"cart.go": source})
	p.StartModel("goose")

	p.Run("lanehand", "session", "list")
	ended := make(chan error, 1)
	var streamed []byte
	go func() {
		out, err := proc.Output(t.Context(), p.Cmd("lanehand", "run", "--agent", "goose", "Fix cart.go:4: undefined: cuont"))
		streamed = out
		ended <- err
	}()
	edits := 0
	harness.Until(t, "the end of the turn", func() bool {
		if question := gjson.Get(p.Run("lanehand", "questions", "--json"), "0"); question.Exists() {
			if question.Get("tool.kind").Str == "edit" {
				if edits++; edits == 1 && p.Read("cart.go") != source {
					t.Error("the file changed before that was allowed")
				}
			}
			p.Run("lanehand", "answer", question.Get("id").Str, "allow")
		}
		return len(ended) > 0
	})
	harness.Must(t, <-ended)
	if wantIn(t, string(streamed), "Fixed.", "lanehand review show S1"); edits != 2 {
		t.Errorf("goose asked about %d edits", edits)
	}

	unwanted := gjson.Get(p.Run("lanehand", "review", "show", "S1", "--json"), `files.0.hunks.#(patch%"*+const Fee = 695*").id`).Str
	p.Run("lanehand", "review", "reject", "S1", unwanted)
	p.Run("lanehand", "review", "finish", "S1")
	want := strings.Replace(source, "cuont", "n", 1)
	if got := p.Run("git", "show", "HEAD:cart.go"); got != want || p.Read("cart.go") != want {
		t.Errorf("the commit has:\n%s", got)
	}
	if got := p.Run("git", "log", "-1", "--format=%s"); got != "Return the argument\n" {
		t.Errorf("the message is %q", got)
	}
}

func TestE2EWorktrees(t *testing.T) { testscript.Run(t, scriptParams("testdata/e2e-worktree")) }
