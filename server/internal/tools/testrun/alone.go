package testrun

import (
	"context"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/proc"
)

// Alone returns the command that runs one test for a debugger, and the folder that holds its build.
func (s *Service) Alone(ctx context.Context, space workspace.Workspace, test ext.Test) (proc.Cmd, string, error) {
	w, err := s.project(space)
	if err != nil {
		return proc.Cmd{}, "", err
	}
	command, err := s.engine.Alone(ctx, w, test.Framework, coverage.Test{File: test.File, Name: test.Name})
	return command, w.Scratch, err
}
