package testrun

import (
	"context"
	"path/filepath"

	"lanehand/coverage/python"
	"lanehand/server/internal/place/workspace"
)

// Python returns the command of the interpreter that runs the code in a folder of the project.
func (s *Service) Python(ctx context.Context, space workspace.Workspace, dir string) ([]string, error) {
	w, err := s.project(space)
	if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(w.Root, dir)
	if err != nil || !filepath.IsLocal(below) {
		below = "."
	}
	return python.Interpreter(ctx, w, filepath.ToSlash(below))
}
