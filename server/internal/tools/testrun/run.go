package testrun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// ErrStopped, as the cause that ends a run, has the run return what it has.
var ErrStopped = errors.New("the run was stopped")

// Run runs tests once the checkout is free. A run that Cancel or Close stops returns what it has.
func (s *Service) Run(ctx context.Context, space workspace.Workspace, request ext.TestRequest) (ext.TestReport, error) {
	w, err := s.project(space)
	if err != nil {
		return ext.TestReport{}, err
	}
	id := cmp.Or(request.Run, rand.Text())
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := s.register(id, stop); err != nil {
		return ext.TestReport{}, err
	}
	defer s.unregister(id)
	news := newFeed(s.events, ext.TestProgress{Run: id, Root: w.Root, By: ext.CallerOf(ctx).Actor()})
	defer news.announce(ext.TestRunEnded)

	s.noteRun(w)
	var outcome *coverage.Outcome
	release, err := s.turns.Take(ctx, w.Root, func() { news.announce(ext.TestRunWaiting) })
	if err == nil {
		defer release()
		news.announce(ext.TestRunRunning)
		selection := coverage.Selection{Specs: specsIn(space, request.Specs), Stale: request.Stale, Quick: space.Settings.Testing.RecordLater}
		outcome, err = s.runInTurn(ctx, w, selection, news)
	}
	if err == nil {
		s.owe(ctx, space, outcome.Unrecorded)
	}
	report := ext.TestReport{Root: w.Root, Stopped: errors.Is(context.Cause(ctx), ErrStopped)}
	if err != nil && !report.Stopped {
		return report, explain(err)
	}
	if outcome != nil {
		report.Notices = noticesOf(space, outcome.Problems)
		for _, state := range outcome.Tests {
			test := ranTest(state)
			count(&report.Counts, test)
			report.Tests = append(report.Tests, test)
		}
	}
	return report, nil
}

func (s *Service) runInTurn(ctx context.Context, w *coverage.Workspace, selection coverage.Selection, news *feed) (*coverage.Outcome, error) {
	end, err := s.lull.interrupt(ctx)
	defer end()
	if err != nil {
		return nil, err
	}
	built, err := s.builds.Take(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	built()
	return s.engine.Run(ctx, w, selection, news.add)
}

// Go does work in the background, for the caller of ctx, until Close.
func (s *Service) Go(ctx context.Context, work func(context.Context)) {
	s.start(ctx, rand.Text(), work)
}

func (s *Service) start(ctx context.Context, id string, work func(context.Context)) {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	if err := s.register(id, stop); err != nil {
		stop(err)
		return
	}
	go func() {
		defer s.unregister(id)
		defer stop(nil)
		work(ctx)
	}()
}

func (s *Service) register(id string, stop context.CancelCauseFunc) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ext.Errorf(ext.Conflict, "the daemon is stopping; try again")
	}
	if s.runs[id] != nil {
		return ext.Errorf(ext.Conflict, "a test run with the id %q is under way; choose another", id)
	}
	s.runs[id] = stop
	s.running.Add(1)
	return nil
}

func (s *Service) unregister(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, id)
	s.running.Done()
}

// Cancel stops a run. One that has ended already is no error.
func (s *Service) Cancel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stop := s.runs[id]; stop != nil {
		stop(ErrStopped)
	}
}

// Close stops every run, and waits until their results are saved.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	for _, stop := range s.runs {
		stop(ErrStopped)
	}
	s.mu.Unlock()
	s.running.Wait()
	s.spares.Close()
}
