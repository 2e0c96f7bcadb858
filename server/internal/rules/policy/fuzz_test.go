package policy

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	ext "lanehand/protocol-ext"
)

// Whatever is allowed runs only the programs that a rule names, by a plain walk of the shell's syntax.
func FuzzCommands(f *testing.F) {
	for _, seed := range []string{"ok a | ok 'b c' && ok $(ok)", "X=1 ok <<E\n$(bad)\nE", "sh -c 'ok; bad'", "f() { bad; }; ok ${a:-`bad`}", "cd x; ok > ../y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		j := judge(ext.ModeAsk, Rules{Commands: []string{"ok *"}})
		verdict := j.Decide(shell(command))
		if len(verdict.Remember) > 0 {
			later := judge(ext.ModeAsk, j.Rules.With(verdict.Remember...))
			if got := later.Decide(shell(command)); got.Outcome != Allow {
				t.Fatalf("after %v it is still %+v", verdict.Remember, got)
			}
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil {
			if verdict.Outcome == Allow {
				t.Fatalf("allowed, though %v", err)
			}
			return
		}
		denying := judge(ext.ModeUnrestricted, Rules{Deny: []string{"bad"}}).Decide(shell(command))
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "bad" && (verdict.Outcome == Allow || denying.Outcome == Allow) {
				t.Fatalf("it runs bad: %+v under an allow rule, %+v under a deny rule", verdict, denying)
			}
		}
	})
}

func TestACommandOverTheLimitIsNeverPreapproved(t *testing.T) {
	got := judge(ext.ModeAsk, Rules{Commands: []string{"ok *"}}).Decide(shell("ok " + strings.Repeat("x", maxCommand)))
	if got.Outcome != Ask || !strings.Contains(got.Why, "limit of 256 KiB") {
		t.Errorf("got %.200v", got)
	}
}
