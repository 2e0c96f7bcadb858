package covertest

import (
	"context"
	"slices"

	"lanehand/coverage"
)

func (s *scenario) quick(names []string) {
	s.expect("failed", failed(s.run(coverage.Selection{Stale: true, Quick: true})), names)
}

func (s *scenario) unrecorded(names []string) {
	s.expect("unrecorded", slices.DeleteFunc(s.list(), func(t coverage.State) bool { return !t.Unrecorded }), names)
}

func (s *scenario) record([]string) {
	outcome, err := s.engine.Record(context.Background(), s.w, coverage.State.AwaitsRecording)
	s.Check(err)
	s.expect("failed", failed(outcome.Tests), nil)
}
