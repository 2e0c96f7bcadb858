package testrun

import (
	"context"
	"fmt"
	"path/filepath"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/realpath"
)

// idsPerLine bounds the answer for a whole file, where a line of set-up is run by every test.
const idsPerLine = 20

// Coverage says which tests run a file's lines.
func (s *Service) Coverage(ctx context.Context, space workspace.Workspace, source ext.SourcePlace) (ext.LineCoverage, error) {
	w, err := s.recorded(ctx, space)
	if err != nil {
		return ext.LineCoverage{}, err
	}
	file := specsIn(space, []string{source.Path})[0]
	// An editor may know the checkout by a symbolic link.
	if dir, err := realpath.Existing(filepath.Dir(w.Abs(file))); err == nil {
		file = filepath.Join(dir, filepath.Base(file))
	}
	covered, err := s.engine.Coverage(ctx, w, file)
	if err != nil {
		return ext.LineCoverage{}, err
	}
	answer := ext.LineCoverage{FileCoverage: ext.FileCoverage{File: covered.File, Runnable: len(covered.Lines)}}
	wanted := make([]bool, len(covered.Tests))
	for _, line := range covered.Lines {
		answer.Covered += min(1, len(line.Tests))
		if source.Line != 0 && source.Line != line.Line {
			continue
		}
		shown := ext.CoveredLine{Line: line.Line, Count: len(line.Tests)}
		for _, test := range line.Tests {
			if wanted[test] = true; source.Line != 0 || len(shown.Tests) < idsPerLine {
				shown.Tests = append(shown.Tests, covered.Tests[test].ID())
			}
		}
		answer.Lines = append(answer.Lines, shown)
	}
	for i, state := range covered.Tests {
		if wanted[i] {
			answer.Tests = append(answer.Tests, listedTest(state))
		}
	}
	if covered.Unrecorded > 0 {
		text := fmt.Sprintf("No coverage is recorded yet for %d of the tests. Run the stale tests to record it.", covered.Unrecorded)
		answer.Notices = append(answer.Notices, ext.Notice{Level: ext.LevelInfo, Text: text})
	}
	return answer, nil
}

// recorded is project, once the checkout's plain runs have been recorded.
func (s *Service) recorded(ctx context.Context, space workspace.Workspace) (*coverage.Workspace, error) {
	if err := s.CatchUp(ctx, space); err != nil {
		return nil, err
	}
	return s.project(space)
}

// Summary counts the covered lines of each file.
func (s *Service) Summary(ctx context.Context, space workspace.Workspace) ([]ext.FileCoverage, error) {
	w, err := s.recorded(ctx, space)
	if err != nil {
		return nil, err
	}
	summaries, err := s.engine.Summary(ctx, w)
	files := make([]ext.FileCoverage, len(summaries))
	for i, summary := range summaries {
		files[i] = ext.FileCoverage(summary)
	}
	return files, err
}
