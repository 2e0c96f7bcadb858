package landing

import (
	"errors"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/git"
)

// explain turns the refusals that have a way on into outcomes.
func (j *job) explain(done ext.Finished, err error) (ext.Finished, error) {
	again := j.request
	if other, ok := errors.AsType[*otherBranch](err); ok {
		done = ext.Finished{Outcome: ext.FinishOtherBranch, Text: other.text}
		for _, again.Onto = range other.offered {
			done.Next = append(done.Next, ext.FinishStep{Label: "Commit on " + again.Onto, Finish: again})
		}
		done.Next = append(done.Next, j.wayOut())
		return done, nil
	}
	if tests, ok := errors.AsType[*testsRefused](err); ok {
		again.Untested = true
		done = ext.Finished{Outcome: ext.FinishTestsFailed, Text: tests.Error(), Output: tests.Output() + "\n"}
		first := ext.FinishStep{Label: "Send to the Agent", Finish: j.feedback(tests.Feedback())}
		if !tests.Fails() {
			done.Outcome, done.Output = ext.FinishTestsIncomplete, ""
			first = ext.FinishStep{Label: "Run the Rest, and Commit", Finish: j.request}
			first.Finish.NoBudget = true
		}
		done = j.stopped(done, "Commit Anyway", again)
		done.Next = slices.Insert(done.Next, 0, first)
		return done, nil
	}
	if refused, ok := errors.AsType[*git.HookError](err); ok {
		said := fmt.Sprintf("The %s hook refused the commit. Nothing was changed.", refused.Hook)
		feedback := prompt.Render("review-hook", git.HookError{Hook: refused.Hook, Output: prompt.Quote(refused.Output)})
		done = ext.Finished{Outcome: ext.FinishHookFailed, Text: said, Output: refused.Output}
		return j.stopped(done, "Send to the Agent", j.feedback(feedback)), nil
	}
	if changed, ok := errors.AsType[*hookChanges](err); ok {
		again.Hooked = changed.tree
		done = ext.Finished{Outcome: ext.FinishHookChanged, Text: changed.Error(), Paths: changed.paths, Patch: changed.patch}
		return j.stopped(done, "Commit with the Hook's Changes", again), nil
	}
	return done, err
}

func (j *job) restsOnYours(paths []string) ext.Finished {
	said := fmt.Sprintf("The changes to %s rest on lines that are not the agent's and are not committed. "+
		"Nothing was committed.", prompt.Listed(paths))
	both := j.request
	both.WithMine = true
	return j.stopped(ext.Finished{Outcome: ext.FinishRestsOnYours, Text: said, Paths: paths}, "Commit Both", both)
}

// stopped offers the way on from an outcome that leaves the review open, and the way out.
func (j *job) stopped(outcome ext.Finished, label string, next ext.Finish) ext.Finished {
	outcome.Message = j.request.Message
	outcome.Next = []ext.FinishStep{{Label: label, Finish: next}, j.wayOut()}
	return outcome
}

func (j *job) wayOut() ext.FinishStep {
	keep := ext.Finish{ID: j.request.ID, Revision: j.request.Revision, NoCommit: true}
	return ext.FinishStep{Label: "Keep Without Committing", Finish: keep}
}

func (j *job) feedback(text string) ext.Finish {
	return ext.Finish{ID: j.author, Feedback: text, Squash: j.request.Squash}
}
