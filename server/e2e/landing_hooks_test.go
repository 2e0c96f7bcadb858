package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// refusalLimit is how long a refusal may take before it counts as a wait for the hook.
const refusalLimit = 15 * time.Second

func TestAChangeThatIsBeingCommittedRefusesOtherCommands(t *testing.T) {
	t.Parallel()
	type command struct {
		name, id, method string
		params           any
	}
	first := []string{"H1"}
	commands := []command{
		{"message", "T1", ext.TaskDo.Name, ext.TaskCommand{Action: ext.DoMessage, IDs: []string{"T1"}, Text: "More"}},
		{"dismiss", "T1", ext.TaskDo.Name, ext.TaskCommand{Action: ext.DoDismiss, IDs: []string{"T1"}}},
	}
	for _, id := range []string{"T1", "S1"} {
		commands = append(commands, []command{
			{"accept", id, ext.ReviewJudge.Name, ext.Judgement{ID: id, Verdict: ext.VerdictAccepted, Hunks: first}},
			{"reject", id, ext.ReviewJudge.Name, ext.Judgement{ID: id, Verdict: ext.VerdictRejected, Hunks: first}},
			{"comment", id, ext.ReviewComment.Name, ext.NewComment{ID: id, Text: "More"}},
			{"keep", id, ext.ReviewFinish.Name, ext.Finish{ID: id, NoCommit: true}},
		}...)
	}
	for _, c := range commands {
		t.Run(c.name+"-"+c.id, func(t *testing.T) {
			f := newLandingFixture(t, c.id)
			finish := f.finishUpTo("pre-commit")

			ctx, cancel := context.WithTimeout(t.Context(), refusalLimit)
			defer cancel()
			err := f.api.Call(ctx, c.method, c.params, new(any))
			if ext.CodeOf(err) != ext.Conflict || !strings.Contains(err.Error(), "is being committed") {
				t.Errorf("want a conflict that says it is being committed; the error is %v", err)
			}

			f.releaseHook()
			wantText(t, string(finish.wantSuccess().Outcome), string(ext.FinishCommitted))
			f.wantBranch(1, afterLanding)
			if c.id == "T1" {
				f.wantState(ext.TaskDone)
			}
		})
	}
}

func TestARejectDuringThePostCommitHookIsRefused(t *testing.T) {
	f := newLandingFixture(t, "T1")
	finish := f.finishUpTo("post-commit")
	f.wantState(ext.TaskDone)

	ctx, cancel := context.WithTimeout(t.Context(), refusalLimit)
	defer cancel()
	reject := ext.Judgement{ID: "T1", Verdict: ext.VerdictRejected, Hunks: []string{"H1"}}
	_, err := ext.ReviewJudge.Call(ctx, f.api, reject)
	if err == nil || ctx.Err() != nil {
		t.Errorf("the reject was not refused; the error is %v", err)
	}

	f.releaseHook()
	finish.wantSuccess()
	f.wantState(ext.TaskDone)
	f.wantBranch(1, afterLanding)
}

func TestAnUndoWaitsForThePostCommitHook(t *testing.T) {
	f := newLandingFixture(t, "T1")
	finish := f.finishUpTo("post-commit")
	undo := startCall(t, f.api, ext.Undo, ext.UndoRef{})
	undo.wantWaiting()
	f.wantBranch(1, afterLanding)

	f.releaseHook()
	finish.wantSuccess()
	undo.wantSuccess()
	f.wantState(ext.TaskReview)
	f.wantBranch(0, beforeLanding)
}

func TestALandingThatWasKilledInItsPostCommitHookCanBeUndone(t *testing.T) {
	f := newLandingFixture(t, "T1")
	f.finishUpTo("post-commit")
	kill(t, f.Attach().Info.PID)
	f.releaseHook()
	f.api = f.Attach()
	f.wantState(ext.TaskDone)

	harness.Call(t, f.api, ext.Undo, ext.UndoRef{})
	f.wantState(ext.TaskReview)
	f.wantBranch(0, beforeLanding)

	f.finish().wantSuccess()
	f.wantState(ext.TaskDone)
	f.wantBranch(1, afterLanding)
}

func TestTheSameFinishTwiceAtOnceGivesOneCommitAndOneAnswer(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"T1", "S1"} {
		t.Run(id, func(t *testing.T) {
			f := newLandingFixture(t, id)
			first := f.finishUpTo("pre-commit")
			second := f.finish()
			second.wantWaiting()

			f.releaseHook()
			one := first.wantSuccess()
			other := second.wantSuccess()
			if one.Outcome != ext.FinishCommitted || other.Outcome != one.Outcome ||
				other.Commit != one.Commit || other.Text != one.Text || other.Undo != one.Undo {
				t.Errorf("want the same commit in both answers:\n%+v\n%+v", one, other)
			}
			f.wantBranch(1, afterLanding)
			wantText(t, f.Run("git", "log", "-1", "--format=%H %s"), one.Commit+" Shout at both ends\n")
		})
	}
}
