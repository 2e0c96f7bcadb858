package policy

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
)

var (
	anyMode = rapid.SampledFrom([]ext.Mode{ext.ModeChat, ext.ModePlan, ext.ModeManual, ext.ModeAsk, ext.ModeAuto, ext.ModeUnrestricted})
	// shellish is text that often parses, and is full of what a shell acts on.
	shellish = rapid.Custom(func(t *rapid.T) string {
		pieces := strings.Fields(`go test git push tool rm -rf sh -c env cd export eval X=1 PATH=x * ? [a] {a,b} ~ é $X "$X" '*' "a\"b" \* \\ '' 'it'\''s' && ; | > 2>&1 $( ) ' # ` + "`")
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pieces"), rapid.SampledFrom([]string{" ", " ", ""}).Draw(t, "gap"))
	})
	anyAction = rapid.OneOf(
		rapid.Map(shellish, shell),
		rapid.Map(rapid.StringMatching(`(/(repo|src|out|\.\.|~|\[a\]|\{b,c\}|\*|é ))+`), func(path string) Action { return edit("/repo" + path) }),
		rapid.Map(rapid.StringMatching(`[a-c*\[]{1,4}`), func(name string) Action { return Action{Kind: Call, Tool: name} }),
	)
)

func TestRememberedRulesSpareTheSameQuestion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := judge(anyMode.Draw(t, "mode"), Rules{})
		j.Contained = rapid.Bool().Draw(t, "contained")
		for _, action := range rapid.SliceOfN(anyAction, 20, 20).Draw(t, "actions") {
			first, later := j.Decide(action), j
			if len(first.Remember) == 0 {
				continue
			}
			later.Rules = j.Rules.With(first.Remember...)
			if got := later.Decide(action); got.Outcome != Allow {
				t.Fatalf("%+v: after %v got %+v", action, first.Remember, got)
			}
		}
	})
}

func TestRulesPullOneWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mode, action, rule := anyMode.Draw(t, "mode"), anyAction.Draw(t, "action"), []string{shellish.Draw(t, "rule")}
		plain := judge(mode, Rules{}).Decide(action).Outcome
		if got := judge(mode, Rules{Deny: rule}).Decide(action); got.Outcome < plain {
			t.Fatalf("a deny rule loosened the verdict to %+v", got)
		}
		if got := judge(mode, Rules{Edit: rule, Commands: rule, Tools: rule}).Decide(action); got.Outcome > plain {
			t.Fatalf("a pre-approval tightened the verdict to %+v", got)
		}
	})
}

func TestNoNestingHidesACommand(t *testing.T) {
	nests := rapid.SampledFrom([]string{
		"ok && %s", "%s || ok", "ok; %s", "ok | { %s; }", "ok $( %s )", `ok "$( %s )"`, "( %s; ok )", "ok <( %s )", "X=$( %s ) ok",
		"if ok; then %s; fi", "while %s; do ok; done", "case x in x) %s;; esac", "ok <<< $( %s )", "ok\n%s",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "bad thing"
		for _, nest := range rapid.SliceOfN(nests, 0, 5).Draw(t, "nests") {
			text = fmt.Sprintf(nest, text)
		}
		for want, rules := range map[Outcome]Rules{
			Allow: {Commands: []string{"ok *", "bad thing"}},
			Ask:   {Commands: []string{"ok *"}},
			Deny:  {Commands: []string{"*"}, Deny: []string{"bad"}},
		} {
			if got := judge(ext.ModeAsk, rules).Decide(shell(text)); got.Outcome != want {
				t.Fatalf("%s under %+v: got %+v", text, rules, got)
			}
		}
	})
}
