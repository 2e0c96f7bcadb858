package testrun

import (
	"context"

	"lanehand/coverage"
	"lanehand/coverage/rust"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/proc"
)

// Rust builds a Rust test, and returns the command that runs it alone, and the folder that holds the build.
func (s *Service) Rust(ctx context.Context, space workspace.Workspace, test ext.Test) (proc.Cmd, string, error) {
	w, err := s.project(space)
	if err != nil {
		return proc.Cmd{}, "", err
	}
	command, err := rust.Program(ctx, w, coverage.Test{File: test.File, Name: test.Name})
	return command, w.Scratch, err
}
