package covertest

import (
	"context"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

func (s *scenario) builds(changed []string) {
	before := s.paths()
	checked, faults, err := s.engine.Build(context.Background(), s.w, changed)
	s.Check(err)
	if !checked || !s.engine.BuildApplies(s.w, changed) {
		s.Fatalf("no check applied")
	}
	if after := s.paths(); !slices.Equal(before, after) {
		s.Fatalf("the check wrote into the project: %q became %q", before, after)
	}
	s.found = faults
}

func (s *scenario) paths() []string {
	var paths []string
	s.Check(fs.WalkDir(os.DirFS(s.w.Root), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func (s *scenario) faults(patterns []string) {
	var got []string
	for _, fault := range s.found {
		got = append(got, describe(&fault))
	}
	matches := func(fault, pattern string) bool {
		return regexp.MustCompile("(?s)^" + pattern + "$").MatchString(fault)
	}
	if !slices.EqualFunc(got, patterns, matches) {
		s.Fatalf("the faults are %q", got)
	}
}

func (s *scenario) unchecked(changed []string) {
	checked, faults, err := s.engine.Build(context.Background(), s.w, changed)
	s.Check(err)
	if checked || len(faults) > 0 {
		s.Fatalf("a check applied, and found %v", faults)
	}
}

func (s *scenario) near(args []string) {
	s.related("near", args, func(r coverage.Relation) bool { return r.InFolders })
}

func (s *scenario) ranOn(args []string) {
	s.related("run on the change", args, func(r coverage.Relation) bool { return r.RanOnChange })
}

func (s *scenario) related(what string, args []string, holds func(coverage.Relation) bool) {
	relations, err := s.engine.Relate(context.Background(), s.w, strings.Split(args[0], ","))
	s.Check(err)
	tests := slices.DeleteFunc(s.list(), func(t coverage.State) bool { return !holds(relations[t.ID()]) })
	s.expect(what, tests, args[1:])
}
