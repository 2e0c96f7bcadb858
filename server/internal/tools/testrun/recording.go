package testrun

import (
	"context"
	"crypto/rand"
	"slices"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// debt is the recording that a plain run has put off. It is made under that run's policy, whoever asks for it.
type debt struct {
	space workspace.Workspace
	by    ext.Caller
	tests map[string]bool
}

// keptDebts bounds those of a worktree in which nobody asks for coverage.
const keptDebts = 8

// owe notes the tests that have run plainly. In the user's checkout their recording starts once no run goes on. A
// worktree of ours may soon hold other work, so there it waits to be asked for.
func (s *Service) owe(ctx context.Context, space workspace.Workspace, tests map[string]bool) {
	if len(tests) == 0 {
		return
	}
	d := &debt{space: space, by: ext.CallerOf(ctx), tests: tests}
	root := space.Settings.ProjectDir
	s.mu.Lock()
	s.debts[root] = append(s.debts[root][max(0, len(s.debts[root])-keptDebts):], d)
	s.mu.Unlock()
	if space.Origin == "" {
		s.Go(ctx, func(ctx context.Context) {
			_ = s.CatchUp(ctx, space) // the tests stay unrecorded, and the next edit selects them
		})
	}
}

// CatchUp returns once the tests that have passed plainly on a checkout's files are recorded, or the files have changed.
func (s *Service) CatchUp(ctx context.Context, space workspace.Workspace) error {
	root := space.Settings.ProjectDir
	s.mu.Lock()
	debts := slices.Clone(s.debts[root])
	s.mu.Unlock()
	for _, d := range debts {
		wanted := func(test coverage.State) bool { return test.AwaitsRecording() && d.tests[test.ID()] }
		if err := s.Record(ext.WithCaller(ctx, d.by), d.space, wanted); err != nil {
			return err
		}
		s.mu.Lock()
		s.debts[root] = slices.DeleteFunc(s.debts[root], func(other *debt) bool { return other == d })
		s.mu.Unlock()
	}
	return nil
}

// Record runs the wanted tests with recording, at low priority and only while no run goes on. An edit ends it.
// Nobody is told of it unless a test fails.
func (s *Service) Record(ctx context.Context, space workspace.Workspace, wanted func(coverage.State) bool) error {
	space.Idle = true
	w, err := s.project(space)
	if err != nil {
		return err
	}
	// The spare is for a run that somebody waits for.
	w.Spares = nil
	return s.lull.use(ctx, func(ctx context.Context) error {
		outcome, err := s.engine.Record(ctx, w, wanted)
		s.tellFailures(ctx, w, outcome.Tests)
		return err
	})
}

func (s *Service) tellFailures(ctx context.Context, w *coverage.Workspace, ran []coverage.State) {
	failed := slices.DeleteFunc(ran, func(test coverage.State) bool { return test.Status != coverage.Failed })
	if len(failed) == 0 {
		return
	}
	news := newFeed(s.events, ext.TestProgress{Run: rand.Text(), Root: w.Root, By: ext.CallerOf(ctx).Actor()})
	news.announce(ext.TestRunRunning)
	for i, test := range failed {
		news.add(coverage.Event{Kind: coverage.Finished, Result: test.Result, Done: i + 1, Total: len(failed)})
	}
	news.announce(ext.TestRunEnded)
}
