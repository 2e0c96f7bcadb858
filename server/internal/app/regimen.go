package app

import (
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/work/checkout"
	"lanehand/server/internal/work/gate"
	"lanehand/server/proc"
)

// regimenTests is the test service as the regimen sees it.
type regimenTests struct{ *App }

func (a regimenTests) List(ctx context.Context) (ext.TestReport, error) {
	place, err := a.testPlace(ctx)
	if err != nil {
		return ext.TestReport{}, err
	}
	return a.tests.List(ctx, place, ext.TestSelection{})
}

func (a regimenTests) Run(ctx context.Context, specs []string) (ext.TestReport, error) {
	place, err := a.testPlace(ctx)
	if err != nil {
		return ext.TestReport{}, err
	}
	// The regimen stands as a pre-approval, and in manual mode there are none.
	if s, missing := a.sessions.Get(ext.CallerOf(ctx).Session); missing == nil && s.Mode() == ext.ModeManual && s.View().State == ext.SessionRunning {
		if _, err := a.sessions.Gate(ctx, "test_run", []byte("{}")); err != nil {
			return ext.TestReport{}, ext.Errorf(ext.Forbidden, "the tests were not allowed to run")
		}
	}
	place.Dir = place.Settings.ProjectDir
	return a.tests.Run(ctx, place, ext.TestRequest{TestSelection: ext.TestSelection{Specs: specs}})
}

// provide makes a worktree ready to use, in the sandbox of the caller's session.
func (a *App) provide(ctx context.Context, tree *worktree.Tree) ([]string, error) {
	loaded, err := a.settings(ctx)
	if err != nil {
		return nil, err
	}
	return tree.Provide(ctx, worktree.Provision{Settings: loaded, Confine: func(cmd proc.Cmd) (proc.Cmd, error) { return a.sessions.Confiner(ctx)(cmd) }})
}

// checkRegimen runs the tests that a conversation's changes call for, and sends failures back.
func (a *App) checkRegimen(ctx context.Context, round session.Round) (found session.Finding, err error) {
	s, scope := round.Session, round.Session.Scope()
	regimen := s.Regimen()
	if !regimen.End.Any() && !regimen.Review.Any() || a.checkouts.Status(s.ID(), scope.Dir).Files == 0 {
		return found, nil
	}
	base, head, files, err := a.tasks.Proposed(ctx, s.ID())
	if err != nil {
		return found, err
	}
	edition := gate.Edition(files)
	if last, _ := a.checked.Swap(s.ID(), edition); last == edition && round.Number == 1 {
		return found, nil
	}
	change := gate.Change{Root: scope.Root, Origin: scope.Root, Files: files, Without: a.tasks.Without(scope.Root, base, head)}
	report, err := a.gate.Test(ctx, change, regimen.End, regimen.Review)
	if err != nil {
		return found, err
	}
	flags := gate.Weakened(files)
	if said := report.String(); said != gate.NotTested || len(flags) > 0 {
		found.Notice = ext.Notice{Level: ext.LevelInfo, Text: "Tests: " + said + "."}
	}
	for _, flag := range flags {
		found.Notice.Level, found.Notice.Text = ext.LevelWarning, found.Notice.Text+"\n"+flag
	}
	if len(report.Failed) > 0 {
		if found.Notice.Level = ext.LevelWarning; round.Number <= regimen.Rounds {
			found.Feedback = report.Feedback()
		}
	}
	// "Not tested" would contradict the line that says how the fixed test went.
	if found.Feedback != "" || found.Notice.Text == "" && fixesTest(round) {
		return found, nil
	}
	return found, a.checkouts.Annotate(ctx, s.ID(), "tests", append([]string{"Tests: " + report.String()}, flags...))
}

// gateCommit runs the regimen's tests on the tree that is about to land.
func (a *App) gateCommit(ctx context.Context, commit checkout.Gate) error {
	caller := ext.CallerOf(ctx)
	origin := commit.Root
	board, _ := a.tasks.Board()
	if t := board.Task(commit.Review); t != nil {
		origin, caller.Dir = t.Origin.Root, t.Origin.Dir()
	} else if own := a.worktrees.OriginOf(a.rootOf(ctx)); own != "" {
		origin, caller.Dir = own, own
	}
	loaded, err := a.settings(ext.WithCaller(ctx, caller))
	if err != nil {
		return err
	}
	regimen := session.RegimenOf(loaded)
	if s, missing := a.sessions.Get(commit.Session); missing == nil {
		regimen, caller.Session = s.Regimen(), s.ID()
	}
	choice := regimen.Commit
	if commit.Reviewed {
		choice = regimen.Review
	}
	report, err := a.gate.TestCommit(ext.WithCaller(ctx, caller), origin, commit.Parent, commit.Commit, choice)
	if err != nil || len(report.Failed) == 0 {
		return err
	}
	return &checkout.GateError{
		Text:   fmt.Sprintf("Tests fail on what would be committed: %s. Nothing was changed.", report),
		Output: report.Failures() + "\n", Feedback: report.Feedback(),
	}
}

func (a *App) rootOf(ctx context.Context) string {
	scope, _ := a.scope(ctx)
	return scope.Root
}
