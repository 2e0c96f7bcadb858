package evidence

import (
	"cmp"
	"context"
	"errors"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/tools/testrun"
)

// trial is one testing of a change.
type trial struct {
	*Keeper
	Subject
	result Result
	// budget ends when the time for building and running is up.
	budget context.Context
	// ran has the latest outcome of each test that has run.
	ran map[string]ext.Test
}

// locate finds the trees that the result belongs to. In the user's checkout those are the files as they are, and the
// same without the change.
func (t *trial) locate(ctx context.Context) error {
	repo, err := t.Space.Checkout(ctx)
	if err != nil {
		return err
	}
	if t.InPlace {
		if err := t.takeUncommitted(ctx, repo); err != nil {
			return err
		}
	}
	t.result.Key, err = Key(ctx, repo, t.Base, t.Head, t.Beside)
	return err
}

// takeUncommitted puts the user's own uncommitted work on both sides of the change.
func (t *trial) takeUncommitted(ctx context.Context, repo git.Repo) error {
	now, err1 := repo.Uncommitted(ctx)
	offered, err2 := repo.Trees(ctx, t.Head)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	head := t.Head
	t.committed, t.Head = t.Base, now.Tree
	if now.Tree == offered[0] {
		return nil
	}
	without, err := repo.Carry(ctx, head, t.Base, now.Tree)
	if err == nil && len(without.Conflicts) == 0 {
		t.Base, err = repo.Note(ctx, without.Tree, t.Base, "The checkout without the agent's change")
	}
	if err != nil {
		return err
	}
	files, err := repo.Lines(ctx, t.Base, t.Head)
	t.Files = t.withNested(files)
	return err
}

// run builds the change, and then runs its tests. It stops at the first stage that shows the change to be at fault.
func (t *trial) run(ctx context.Context, listed ext.TestReport) (err error) {
	t.result.Choices, t.result.Problem = t.Choices, problemIn(listed)
	t.budget, t.ran = ctx, map[string]ext.Test{}
	if !t.NoBudget {
		var stop context.CancelFunc
		t.budget, stop = context.WithTimeoutCause(ctx, t.Space.Settings.Testing.TimeLimit(), testrun.ErrStopped)
		defer stop()
	}
	related, err := t.Tests.Relate(ctx, t.Space, t.changed())
	if err != nil {
		return err
	}
	chosen := t.choose(listed.Tests, related)
	if t.Session != nil {
		if err := t.Session.AllowTests(ctx); err != nil {
			return err
		}
	}
	if err := t.build(ctx); err != nil {
		return err
	}
	far := t.Space
	far.Idle = true
	for _, stage := range []struct {
		space workspace.Workspace
		tests []ext.Test
	}{{t.Space, chosen.near}, {far, chosen.far}} {
		if len(stage.tests) == 0 || t.result.Fails() || t.budget.Err() != nil {
			continue
		}
		if err := t.runStage(ctx, stage.space, specsOf(stage.tests, listed.Tests), chosen.added); err != nil {
			return err
		}
	}
	if listed, err = t.Tests.List(ctx, t.Space, ext.TestSelection{}); err != nil {
		return err
	}
	if err := errors.Join(t.count(ctx, listed, chosen), t.traceLines(ctx, listed)); err != nil {
		return err
	}
	t.tryWithout(ctx, chosen.added)
	return context.Cause(ctx)
}

// runStage runs some tests, and keeps as failures only those that fail again and did not fail before the change.
func (t *trial) runStage(ctx context.Context, space workspace.Workspace, specs []string, added map[string]bool) error {
	ran, err := t.runTests(ctx, space, specs)
	if err != nil {
		return err
	}
	t.result.Problem = cmp.Or(problemIn(ran), t.result.Problem)
	for _, test := range ran.Tests {
		t.ran[test.ID] = test
	}
	failed, err := t.withoutFlaky(ctx, space, failuresIn(ran))
	if err != nil {
		return err
	}
	if t.Base != "" && slices.ContainsFunc(failed, func(test ext.Test) bool { return !added[test.ID] }) {
		if failed, err = t.withoutOld(ctx, space, failed); err != nil {
			return err
		}
	}
	t.result.addFailures(failed)
	return context.Cause(ctx)
}

// withoutFlaky runs the files of failed tests again. They run whole, as a test may fail only after its neighbours.
func (t *trial) withoutFlaky(ctx context.Context, space workspace.Workspace, failed []ext.Test) ([]ext.Test, error) {
	var specs []string
	for _, test := range failed {
		if test.Name != "" {
			specs = append(specs, wholeFile(test))
		}
	}
	if len(specs) == 0 || t.budget.Err() != nil {
		return failed, nil //nolint:nilerr // a spent budget is part of the result
	}
	again, err := t.runTests(ctx, space, slices.Compact(slices.Sorted(slices.Values(specs))))
	passes := map[string]bool{}
	for _, test := range again.Tests {
		passes[test.ID] = test.Status == ext.TestPassed
	}
	return slices.DeleteFunc(failed, func(test ext.Test) bool {
		if passes[test.ID] {
			t.result.Flaky = append(t.result.Flaky, test.ID)
		}
		return passes[test.ID]
	}), err
}

// runTests returns what has finished when the budget runs out.
func (t *trial) runTests(ctx context.Context, space workspace.Workspace, specs []string) (ext.TestReport, error) {
	limited := t.budget
	if t.Session != nil {
		limited = t.Session.AsAgent(limited)
	}
	space.Dir = space.Settings.ProjectDir
	ran, err := t.Tests.Run(limited, space, ext.TestRequest{TestSelection: ext.TestSelection{Specs: specs}})
	if ran.Stopped && t.budget.Err() == nil {
		return ran, ext.Errorf(ext.Cancelled, "the test run was stopped")
	}
	return ran, cmp.Or(context.Cause(ctx), err)
}

// count says what has become of every test. One that had passed on this very code already counts as passed.
func (t *trial) count(ctx context.Context, listed ext.TestReport, chosen choice) error {
	related, err := t.Tests.Relate(ctx, t.Space, t.changed())
	r := &t.result
	r.Untestable = r.Problem == "" && r.Failed == 0
	for _, test := range listed.Tests {
		outcome, ran := t.ran[test.ID]
		if test.Empty && (ran || !test.Stale) {
			continue
		}
		r.Untestable = false
		switch {
		case ran && outcome.Status == ext.TestPassed:
			r.addPass(test)
		case ran && outcome.Status == ext.TestSkipped:
			r.Skipped++
		case ran || test.Name == "":
		case chosen.due[test.ID]:
			r.NotRun++
		case test.Stale:
			r.LeftOut++
		case test.Status == ext.TestPassed && related[test.ID].RanOnChange:
			r.addPass(test)
		default:
			r.Unaffected++
		}
	}
	r.OverBudget = t.budget.Err() != nil
	return err
}

func failuresIn(report ext.TestReport) []ext.Test {
	return slices.DeleteFunc(slices.Clone(report.Tests), func(test ext.Test) bool { return test.Status != ext.TestFailed })
}

func problemIn(report ext.TestReport) string {
	for _, notice := range report.Notices {
		if notice.Level == ext.LevelError {
			return notice.Text
		}
	}
	return ""
}
