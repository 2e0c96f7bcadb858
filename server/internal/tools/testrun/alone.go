package testrun

import (
	"context"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// Alone says how to run one test for a debugger.
func (s *Service) Alone(ctx context.Context, space workspace.Workspace, test ext.Test) (coverage.Solo, error) {
	w, err := s.project(space)
	if err != nil {
		return coverage.Solo{}, err
	}
	return s.engine.Alone(ctx, w, test.Framework, coverage.Test{File: test.File, Name: test.Name})
}
