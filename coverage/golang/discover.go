package golang

import (
	"context"
	"go/build"
	"go/version"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lanehand/coverage"
)

func (l *language) Discover(_ context.Context, w *coverage.Workspace, p coverage.Project, files []string, r coverage.Reporter) error {
	constraints := buildContext(w, p)
	for _, file := range files {
		l.list(w, constraints, file, r)
	}
	return nil
}

// list reports a file's tests, and returns them.
func (l *language) list(w *coverage.Workspace, constraints build.Context, file string, r coverage.Reporter) []testFunc {
	s, err := l.load(w.Abs(file))
	if err != nil {
		r.Broken(file, coverage.Failure{Message: err.Error(), File: file})
		return nil
	}
	// An error here is the syntax error, reported below.
	if built, err := constraints.MatchFile(filepath.Split(w.Abs(file))); err == nil && !built {
		r.Listed(file, nil)
		return nil
	}
	if s.outline.Invalid != "" {
		r.Broken(file, coverage.Failure{Message: s.outline.Invalid, File: file, Line: s.invalidLine})
		return nil
	}
	tests := make([]coverage.Test, len(s.tests))
	for i, test := range s.tests {
		tests[i] = test.in(file)
	}
	r.Listed(file, tests)
	return s.tests
}

func (t testFunc) in(file string) coverage.Test {
	return coverage.Test{File: file, Name: t.name, Line: t.line}
}

func buildContext(w *coverage.Workspace, p coverage.Project) build.Context {
	t, c := p.Detail.(*toolchain), build.Default
	c.GOOS, c.GOARCH, c.CgoEnabled = t.GOOS, t.GOARCH, t.CGO == "1"
	tags, _ := flagValue(w, p, "tags")
	c.BuildTags = strings.FieldsFunc(tags, func(r rune) bool { return r == ',' || r == ' ' })
	if usesRace(w, p) {
		c.BuildTags = append(c.BuildTags, "race")
	}
	if version.IsValid(t.GOVERSION) {
		c.ReleaseTags = nil
		for minor := 1; t.atLeast(minor); minor++ {
			c.ReleaseTags = append(c.ReleaseTags, "go1."+strconv.Itoa(minor))
		}
	}
	return c
}

// atLeast counts a development toolchain, which has no valid version, as new.
func (t *toolchain) atLeast(minor int) bool {
	return !version.IsValid(t.GOVERSION) || version.Compare(t.GOVERSION, "go1."+strconv.Itoa(minor)) >= 0
}

func usesRace(w *coverage.Workspace, p coverage.Project) bool {
	value, set := flagValue(w, p, "race")
	return set && value != "false"
}

// flagValue returns the last value that GOFLAGS and the settings give a flag of the go command.
func flagValue(w *coverage.Workspace, p coverage.Project, name string) (value string, set bool) {
	args := slices.Concat(strings.Fields(p.Detail.(*toolchain).GOFLAGS), w.Settings.Args[framework])
	for i, arg := range args {
		flag, inline, hasValue := strings.Cut(arg, "=")
		if flag != "-"+name && flag != "--"+name {
			continue
		}
		if value, set = inline, true; !hasValue && name != "race" && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value, set
}
