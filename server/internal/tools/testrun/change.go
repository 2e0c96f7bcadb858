package testrun

import (
	"context"
	"slices"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// These are about a change, whose paths start from the project's folder.

// Relate says how each test's record relates to changed files.
func (s *Service) Relate(ctx context.Context, space workspace.Workspace, changed []string) (map[string]coverage.Relation, error) {
	w, err := s.project(space)
	if err != nil {
		return nil, err
	}
	return s.engine.Relate(ctx, w, changed)
}

// BuildApplies reports whether Build could have anything to check. It starts no process.
func (s *Service) BuildApplies(space workspace.Workspace, changed []string) bool {
	w, err := s.project(space)
	return err == nil && s.engine.BuildApplies(w, changed)
}

// Build checks that changed code builds or loads. checked is false if no check applies.
func (s *Service) Build(ctx context.Context, space workspace.Workspace, changed []string) (checked bool, faults []ext.TestFailure, err error) {
	w, err := s.project(space)
	if err != nil {
		return false, nil, err
	}
	checked, failures, err := s.engine.Build(ctx, w, changed)
	for _, failure := range failures {
		faults = append(faults, ext.TestFailure{Message: failure.Message, File: failure.File, Line: failure.Line})
	}
	return checked, faults, err
}

// AnyUnrecorded reports whether some test's last run was plain and did not fail, so that its lines are unknown.
func (s *Service) AnyUnrecorded(ctx context.Context, space workspace.Workspace) (bool, error) {
	w, err := s.project(space)
	if err != nil {
		return false, err
	}
	listed, err := s.engine.List(ctx, w)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(listed.Tests, func(test coverage.State) bool { return test.Unrecorded && test.Status != coverage.Failed }), nil
}

// Passing has, for each line of a file that can run, the tests that run it and pass on the files as they are.
type Passing map[int][]string

// PassingByLine leaves out the files that have no coverage, and all while some tests have passed and are yet to be recorded.
func (s *Service) PassingByLine(ctx context.Context, space workspace.Workspace, files []string) (map[string]Passing, error) {
	w, err := s.project(space)
	if err != nil {
		return nil, err
	}
	all, err := s.engine.CoverageOfEach(ctx, w, files)
	byFile := map[string]Passing{}
	for file, covered := range all {
		if !covered.Incomplete {
			byFile[file] = passingIn(covered)
		}
	}
	return byFile, err
}

func passingIn(covered *coverage.FileCoverage) Passing {
	passing := Passing{}
	for _, line := range covered.Lines {
		passing[line.Line] = nil
		for _, index := range line.Tests {
			if test := covered.Tests[index]; test.Status == coverage.Passed && test.Stale == "" {
				passing[line.Line] = append(passing[line.Line], test.ID())
			}
		}
	}
	return passing
}
