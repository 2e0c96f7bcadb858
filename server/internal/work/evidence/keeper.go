// Package evidence runs the tests that a change calls for, and tells the change's failures from those that were there before.
package evidence

import (
	"context"
	"slices"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/tools/testrun"
)

// baseTree is the worktree in which a change's base is tested.
const baseTree = worktree.Scratch + "base"

// Keeper tests changes for a repository.
type Keeper struct {
	Tests *testrun.Service
	// settled has, by session, the last tree whose tests ran to a result that stands.
	settled sync.Map
}

// Subject is a change to test.
type Subject struct {
	// Space has the change in its files.
	Space workspace.Workspace
	// Session, if set, made the change. In manual mode it asks before tests run.
	Session *session.Session
	// The change lies between the commits Base and Head. Base is "" where there is none, and Files has only names then.
	Base, Head string
	Files      []git.LineChanges
}

// Settle records that a session's tree has been tested, and that nothing more is to come of that.
func (k *Keeper) Settle(session, tree string) { k.settled.Store(session, tree) }

// Settled reports whether tree is the one that was last settled.
func (k *Keeper) Settled(session, tree string) bool {
	last, _ := k.settled.Load(session)
	return tree != "" && last == tree
}

// Test runs the chosen tests where the change is.
func (k *Keeper) Test(ctx context.Context, subject Subject, choices ...task.Tests) (report Report, err error) {
	if !slices.ContainsFunc(choices, task.Tests.Any) || len(subject.Files) == 0 {
		return report, nil
	}
	listed, err := k.Tests.List(ctx, subject.Space, ext.TestSelection{})
	if err != nil {
		return report, err
	}
	specs, added := check{subject.Space.Root, subject.Files, choices}.choose(listed)
	report.Problem = problemIn(listed)
	if len(specs) == 0 {
		return report, nil
	}
	if len(specs) == len(listed.Tests) {
		specs = nil
	}
	ran, err := k.run(ctx, subject, specs)
	if err != nil {
		return report, err
	}
	report.Passed, report.Problem = ran.Counts.Passed, problemIn(ran)
	report.Failed = slices.DeleteFunc(ran.Tests, func(t ext.Test) bool { return t.Status != ext.TestFailed })
	if subject.Base != "" && slices.ContainsFunc(report.Failed, func(t ext.Test) bool { return !added[t.ID] }) {
		// If the base cannot be tested, every failure stays the change's.
		if base, err := subject.without(ctx); err == nil {
			_ = k.excuse(ctx, subject, base, &report)
		}
	}
	return report, context.Cause(ctx)
}

// TestCommit is Test for a change that is in no files yet. Space is the checkout that it is meant for.
func (k *Keeper) TestCommit(ctx context.Context, subject Subject, choice task.Tests) (report Report, err error) {
	if subject.Files, err = subject.Space.Git().Lines(ctx, subject.Base, subject.Head); err != nil {
		return report, err
	}
	err = subject.at(ctx, worktree.Landing, subject.Head, func(there Subject) (err error) {
		report, err = k.Test(ctx, there, choice)
		return err
	})
	return report, err
}

// Fails reports whether one test fails at a commit. One that the commit does not have does not.
func (k *Keeper) Fails(ctx context.Context, subject Subject, commit, test string) (bool, error) {
	report := Report{Failed: []ext.Test{{ID: test}}}
	err := k.excuse(ctx, subject, commit, &report)
	return len(report.Before) > 0, err
}

// excuse moves the failures that a commit has too over to Before.
func (k *Keeper) excuse(ctx context.Context, subject Subject, commit string, report *Report) error {
	return subject.at(ctx, baseTree, commit, func(there Subject) error {
		listed, err := k.Tests.List(ctx, there.Space, ext.TestSelection{})
		specs := report.failedAmong(listed)
		if err != nil || len(specs) == 0 {
			return err
		}
		ran, err := k.run(ctx, there, specs)
		report.excuse(ran)
		return err
	})
}

func (k *Keeper) run(ctx context.Context, subject Subject, specs []string) (ext.TestReport, error) {
	if subject.Session != nil {
		if err := subject.Session.AllowTests(ctx); err != nil {
			return ext.TestReport{}, err
		}
		ctx = subject.Session.AsAgent(ctx)
	}
	subject.Space.Dir = subject.Space.Settings.ProjectDir
	ran, err := k.Tests.Run(ctx, subject.Space, ext.TestRequest{TestSelection: ext.TestSelection{Specs: specs}})
	if ran.Stopped {
		return ran, ext.Errorf(ext.Cancelled, "the test run was stopped")
	}
	return ran, err
}

// at runs work with the subject in the named worktree, moved to a commit.
func (s Subject) at(ctx context.Context, name, commit string, work func(Subject) error) error {
	want := worktree.Contents{Base: commit, Head: commit, Disposable: true}
	return s.Space.Visit(ctx, name, want, func(tree *workspace.Worktree) error {
		s.Space = tree.Workspace
		return work(s)
	})
}

// without returns a commit of the files without the change. The user's checkout may hold other uncommitted work.
func (s Subject) without(ctx context.Context) (string, error) {
	if s.Space.Origin != "" {
		return s.Base, nil
	}
	repo, err := s.Space.Checkout(ctx)
	if err != nil {
		return "", err
	}
	now, err := repo.Uncommitted(ctx)
	if err != nil {
		return "", err
	}
	carried, err := repo.Carry(ctx, s.Head, s.Base, now.Tree)
	if err != nil || len(carried.Conflicts) > 0 {
		return s.Base, err
	}
	return repo.Note(ctx, carried.Tree, s.Base, "The checkout without the agent's change")
}
