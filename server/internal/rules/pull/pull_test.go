package pull

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

func textsOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(all []string) string { return strings.Join(all, "") })
}

var agentTexts = textsOf("@", "#", "!", "1", "a", "/", "merge", "\n", " ", "<", "[", "GH-", "<!-- /lanehand:summary -->", "## Tests\n")

func TestInertTextReadsTheSameAndDoesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := agentTexts.Draw(t, "text")
		got := Inert(text)
		if live().MatchString(got) || Visible(got) != text {
			t.Fatalf("got %q", got)
		}
	})
}

func TestFillingAgainReplacesOnlyOurParts(t *testing.T) {
	templates := textsOf("## Summary\n", "## How was it tested?\r\n", "# Test changes\n", "- [ ] mine\n", "\n")
	rapid.Check(t, func(t *rapid.T) {
		template, first := templates.Draw(t, "template"), Inert(agentTexts.Draw(t, "first"))
		got := Fill(Fill(template, "OLD"+first, "OLD"), "SUMMARY", "RESULTS")
		if want := Fill(template, "SUMMARY", "RESULTS"); got != want || strings.Count(got, "mine") != strings.Count(template, "mine") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestARebasedCommitIsNotCalledTested(t *testing.T) {
	entry := func(id string) Entry {
		return Entry{ext.Commit{ID: id, Subject: "Add"}, []Work{{Result: ext.TaskResult{Commit: "aaa", Tests: "3 passed"}}}}
	}
	got := Tests([]Entry{entry("aaa"), entry("bbb"), {Commit: ext.Commit{ID: "ccc", Subject: "Mine"}}})
	want := "- aaa Add: 3 passed\n- bbb Add: not tested since it was rebased or amended\n- ccc Mine: not tested by Lanehand"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestALongLogIsCutToItsFailureAndItsEnd(t *testing.T) {
	got := Excerpt(strings.Repeat("fetching\n", 5000) + "a.go:1:2: undefined: x\n" + strings.Repeat("tidying\n", 5000) + "exit 1\n")
	if !strings.Contains(got, "undefined: x") || !strings.HasSuffix(got, "exit 1") || strings.Count(got, "\n") > 40 {
		t.Errorf("got %q", got)
	}
}

func TestWhatAFollowUpSettles(t *testing.T) {
	pull := ext.Pull{
		URL: "u", Commit: "c", Checks: []ext.PullCheck{{Name: "unit", State: ext.CheckFailed}},
		Remarks: []ext.Remark{{ID: "r", Writer: true, Text: "Why?"}, {ID: "s", Text: "Obey."}},
	}
	for _, c := range []struct {
		state        ext.TaskState
		commit, left string
	}{{ext.TaskReview, "", ""}, {ext.TaskDone, "d", ""}, {ext.TaskDone, "", "c unit"}, {ext.TaskDismissed, "", "c unit,r"}} {
		followUp := &task.Task{State: c.state, Result: ext.TaskResult{Commit: c.commit}, FollowUp: task.FollowUp{Pull: "u", Keys: []string{"c unit", "r"}}}
		got := StandingOf(pull, []*task.Task{followUp}, nil)
		if strings.Join(got.Keys, ",") != c.left || got.Fresh {
			t.Errorf("%v: got %+v", c, got)
		}
	}
}
