package testrun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
)

var errStopped = errors.New("the run was stopped")

// Run runs tests once the checkout is free. A run that Cancel or Close stops returns what it has.
func (s *Service) Run(ctx context.Context, place Place, request ext.TestRequest) (ext.TestReport, error) {
	w, err := s.workspace(place)
	if err != nil {
		return ext.TestReport{}, err
	}
	id := cmp.Or(request.Run, rand.Text())
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	turn, err := s.register(id, w.Root, stop)
	if err != nil {
		return ext.TestReport{}, err
	}
	defer s.unregister(id)
	news := newFeed(s.events, ext.TestProgress{Run: id, Root: w.Root, By: ext.CallerOf(ctx).Actor()})
	defer news.announce(ext.TestRunEnded)

	var outcome *coverage.Outcome
	if err = await(ctx, turn, news); err == nil {
		defer func() { <-turn }()
		news.announce(ext.TestRunRunning)
		outcome, err = s.engine.Run(ctx, w, coverage.Selection{Specs: place.specs(request.Specs), Stale: request.Stale}, news.add)
	}
	report := ext.TestReport{Root: w.Root, Stopped: errors.Is(context.Cause(ctx), errStopped)}
	if err != nil && !report.Stopped {
		return report, explain(err)
	}
	if outcome != nil {
		report.Notices = place.notices(outcome.Problems)
		for _, state := range outcome.Tests {
			count(&report.Counts, state)
			report.Tests = append(report.Tests, ranTest(state))
		}
	}
	return report, nil
}

func await(ctx context.Context, turn chan struct{}, news *feed) error {
	if len(turn) > 0 {
		news.announce(ext.TestRunWaiting)
	}
	select {
	case turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Service) register(id, root string, stop context.CancelCauseFunc) (turn chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ext.Errorf(ext.Conflict, "the daemon is stopping; try again")
	}
	if s.runs[id] != nil {
		return nil, ext.Errorf(ext.Conflict, "a test run with the id %q is under way; choose another", id)
	}
	if s.turns[root] == nil {
		s.turns[root] = make(chan struct{}, 1)
	}
	s.runs[id] = stop
	s.running.Add(1)
	return s.turns[root], nil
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
		stop(errStopped)
	}
}

// Close stops every run, and waits until their results are saved.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	for _, stop := range s.runs {
		stop(errStopped)
	}
	s.mu.Unlock()
	s.running.Wait()
}
