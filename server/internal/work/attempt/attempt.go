// Package attempt is the loop of turn, check and feedback, for conversations and tasks alike.
// It also conducts every session's turns, which puts snapshots around them.
package attempt

import (
	"cmp"
	"context"

	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/evidence"
)

// Work is something that an agent attempts.
type Work interface {
	// Turn gives the agent its request, or the feedback if there is any. It is false if nothing is to be checked.
	Turn(feedback string) (check bool, err error)
	// Check looks at the result.
	Check() (Finding, error)
}

// Finding is what the checks make of an attempt.
type Finding struct {
	// Feedback is the prompt that sends failures back. It is "" if there are none.
	Feedback string
	// Problem words the failure for the user.
	Problem string
	Tests   evidence.Result
}

// Run gives the agent turns until the checks pass, or it has had feedback so many times.
// It returns the last finding, or nil if the work ended unchecked.
func Run(work Work, rounds int) (*Finding, error) {
	var found Finding
	for round := 0; ; round++ {
		check, err := work.Turn(found.Feedback)
		if err != nil || !check {
			return nil, err
		}
		if found, err = work.Check(); err != nil {
			return nil, err
		}
		if found.Feedback == "" || round >= rounds {
			return &found, nil
		}
	}
}

// Test runs the tests that a session's regimen calls for on a change in its workspace. If that is the user's checkout,
// the session's review gets the result.
func Test(ctx context.Context, changes *change.Manager, s *session.Session, work change.Work) (found Finding, err error) {
	space, err := s.Workspace()
	if err != nil {
		return found, err
	}
	regimen := s.Regimen()
	found.Tests, err = changes.Evidence.Test(ctx, evidence.Subject{
		Space: space, Session: s, Base: work.Base, Head: work.Head, Files: work.Files, Beside: work.Beside,
		Blind: work.Blind, InPlace: work.InPlace(), Choices: []task.Tests{regimen.End, regimen.Review},
	})
	if found.Tests.Fails() {
		found.Feedback = found.Tests.Feedback()
		found.Problem = "Tests still fail after the agent's attempts: " + found.Tests.String()
	}
	// Tests that were cut short are still due, which a result with no key says.
	if work.InPlace() && (regimen.End.Any() || regimen.Review.Any()) {
		err = cmp.Or(err, changes.Attest(context.WithoutCancel(ctx), change.SessionRef(s.View()), work, found.Tests))
	}
	return found, err
}
