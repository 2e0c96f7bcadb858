package landing

import (
	"cmp"
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/evidence"
)

// testsRefused stops a commit whose tests have failed, or have not all run.
type testsRefused struct{ evidence.Result }

func (r *testsRefused) Error() string {
	if r.Fails() {
		return fmt.Sprintf("Tests fail on what would be committed: %s. Nothing was changed.", r.Result)
	}
	return fmt.Sprintf("Not all tests have run on what would be committed: %s. Nothing was changed.", r.Result)
}

// subject describes a commit to the tests, which run in the sandbox and under the regimen of the session that wrote it.
func (j *job) subject(parent, commit string) evidence.Subject {
	subject := evidence.Subject{Space: j.space, Session: j.session, Base: parent, Head: commit, Beside: j.beside}
	subject.NoBudget, subject.Earlier = j.request.NoBudget, j.tested.Key
	regimen := session.RegimenOf(j.space.Settings)
	if j.session != nil {
		regimen, subject.Space.Policy = j.session.Regimen(), workspace.Agent(j.session.Mode())
	}
	subject.Choices = []task.Tests{regimen.Review}
	if j.request.Unreviewed {
		subject.Choices = []task.Tests{regimen.Commit}
	}
	return subject
}

// test runs the regimen's tests on the very tree that is about to land, and says how they went.
func (j *job) test(ctx context.Context, parent, commit string) (ext.Evidence, error) {
	subject := j.subject(parent, commit)
	if !subject.Choices[0].Any() {
		return j.known(ctx, subject), nil
	}
	j.progress.Stage("running the tests")
	result, err := j.Evidence.TestCommit(ctx, worktree.Landing, subject)
	// A user may commit although the tests cannot tell, and is told so. Nobody is there to decide that for an agent.
	unvouched := result.CannotTell() && !j.space.Policy.IsUser()
	if err == nil && (result.Fails() || result.OverBudget || unvouched) {
		err = &testsRefused{result}
	}
	return result.Summary(), err
}

// known says what is known of a tree without running anything.
func (j *job) known(ctx context.Context, subject evidence.Subject) ext.Evidence {
	if j.tested.Key == "" {
		return ext.Evidence{Text: evidence.NotTested}
	}
	result, known := j.Evidence.Known(ctx, subject)
	if !known && j.tested.Key == evidence.NoTests {
		result, known = j.Evidence.Get(evidence.NoTests)
	}
	if !known {
		return ext.Evidence{State: ext.EvidenceOutOfDate, Text: "not tested as it was committed"}
	}
	return result.Summary()
}

// override returns what is recorded of a commit that the user makes whatever the tests say, or nil for any other.
func (j *job) override(ctx context.Context, offer change.Proposal) *ext.Evidence {
	subject := j.subject(offer.Tip.Commit, cmp.Or(j.request.Hooked, offer.Tree))
	if !j.request.Untested || !subject.Choices[0].Any() {
		return nil
	}
	result, known := j.Evidence.Known(ctx, subject)
	if !known {
		return &ext.Evidence{State: ext.EvidenceIncomplete, Text: "overridden: they did not run on what was committed"}
	}
	if !result.Fails() && !result.OverBudget {
		return nil
	}
	return &ext.Evidence{State: result.State(), Text: "overridden: " + result.String()}
}
