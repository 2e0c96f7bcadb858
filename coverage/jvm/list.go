package jvm

import (
	"context"
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
)

// index is a build's sources as they are now.
type index struct {
	*build
	w      *coverage.Workspace
	parsed map[string]*source
	// byName finds sources by their file's name; tests, test sources by the full names of their classes.
	byName map[string][]string
	tests  map[string][]string
}

func newIndex(w *coverage.Workspace, p coverage.Project) *index {
	x := &index{
		build: p.Detail.(*build), w: w,
		parsed: map[string]*source{}, byName: map[string][]string{}, tests: map[string][]string{},
	}
	for _, file := range x.sources {
		x.byName[path.Base(file)] = append(x.byName[path.Base(file)], file)
	}
	return x
}

func (x *index) source(file string) *source {
	if x.parsed[file] == nil {
		x.parsed[file] = parse(file, []byte(x.w.Text(file)))
	}
	return x.parsed[file]
}

// filesOf returns the sources that a class, such as "shop/Cart$Item", may have been compiled from.
func (x *index) filesOf(class, fileName string) []string {
	pkg := strings.ReplaceAll(strings.TrimPrefix(path.Dir(class), "."), "/", ".")
	return slices.DeleteFunc(slices.Clone(x.byName[fileName]), func(file string) bool { return x.source(file).pkg != pkg })
}

// runnable returns the classes of a file that the build tool runs by default.
func (x *index) runnable(file string) []class {
	return slices.DeleteFunc(slices.Clone(x.source(file).classes), func(c class) bool { return c.abstract || !x.isTest(c.name) })
}

// declared lists a file's tests from its text. A class whose tests may come from elsewhere stands for them until it runs.
func (x *index) declared(file string) []coverage.Test {
	s := x.source(file)
	classes := x.runnable(file)
	if x.whole {
		classes = slices.DeleteFunc(slices.Clone(s.classes), func(c class) bool { return c.abstract })
	}
	var tests []coverage.Test
	for _, c := range classes {
		had := len(tests)
		for _, m := range s.methods {
			again := slices.ContainsFunc(tests, func(t coverage.Test) bool { return t.Name == m.name })
			if strings.HasPrefix(m.name, c.name+".") && !again {
				tests = append(tests, coverage.Test{File: file, Name: m.name, Line: m.line})
			}
		}
		inherits := slices.ContainsFunc(c.supers, func(name string) bool { return name != "TestCase" })
		if inherits && len(tests) > had || usualName.MatchString(c.name) && len(tests) == had {
			tests = append(tests, coverage.Test{File: file, Name: c.name, Line: c.line})
		}
	}
	return tests
}

func (*language) Discover(_ context.Context, w *coverage.Workspace, p coverage.Project, files []string, r coverage.Reporter) error {
	x := newIndex(w, p)
	for _, file := range files {
		if invalid := x.source(file).Invalid; invalid != "" {
			r.Broken(file, coverage.Failure{File: file, Message: invalid})
		} else {
			r.Listed(file, x.declared(file))
		}
	}
	return nil
}

// ancestors adds the test sources that declare what a file's classes extend, and so may give it new tests.
func (x *index) ancestors(file string, found []string) []string {
	for _, c := range x.source(file).classes {
		for _, name := range c.supers {
			for _, other := range slices.Concat(x.byName[name+".java"], x.byName[name+".kt"]) {
				if testFolder.MatchString(other) && !slices.Contains(found, other) {
					found = x.ancestors(other, append(found, other))
				}
			}
		}
	}
	return found
}
