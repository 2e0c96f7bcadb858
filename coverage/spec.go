package coverage

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Selection says which tests to run.
type Selection struct {
	// Specs are folders, test files, ids, "file:line", or names. A name also stands for the tests inside it: a class's
	// or suite's members, and each parameter. None means all tests.
	Specs []string
	// Stale leaves out the tests that need no run.
	Stale bool
	// Quick lets tests run plainly where that pays. Outcome.Unrecorded then names them, for the caller to Record.
	Quick bool
}

// ErrNoMatch reports a spec that names no test.
var ErrNoMatch = errors.New("no test matches")

// separators join the parts of a test's name, in the frameworks we know.
var separators = []string{"::", "[", " > ", "/", ".", " "}

// choose returns the tests that any spec names. A spec that names none is an error.
func (q *query) choose(tests []State, specs []string) ([]State, error) {
	byID := make(map[string][]int, len(tests))
	for i, test := range tests {
		byID[test.ID()] = append(byID[test.ID()], i)
	}
	chosen := make([]bool, len(tests))
	for _, spec := range specs {
		matches := byID[spec]
		if !strings.Contains(spec, "::") || matches == nil {
			matches = q.named(tests, spec)
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%w %q; give a folder, a test file, or an id or name from the list of tests", ErrNoMatch, spec)
		}
		for _, i := range matches {
			chosen[i] = true
		}
	}
	var kept []State
	for i, test := range tests {
		if chosen[i] {
			kept = append(kept, test)
		}
	}
	return kept, nil
}

func (q *query) named(tests []State, spec string) []int {
	where := func(match func(Test) bool) (matches []int) {
		for i, test := range tests {
			if match(test.Test) {
				matches = append(matches, i)
			}
		}
		return matches
	}
	if matches := where(q.under(spec)); matches != nil {
		return matches
	}
	if file, name, found := strings.Cut(spec, "::"); found {
		// A file that cannot be listed stands for the tests in it.
		file = q.w.Rel(file)
		if matches := where(func(t Test) bool { return t.File == file && (t.Name == "" || holdsName(t.Name, name)) }); matches != nil {
			return matches
		}
	}
	if file, line := SplitLine(spec); line > 0 {
		file, start := q.w.Rel(file), 0
		for _, test := range tests {
			if test.File == file && test.Line <= line {
				start = max(start, test.Line)
			}
		}
		return where(func(t Test) bool { return t.File == file && t.Line == start })
	}
	// A subtest is run through its test.
	return where(func(t Test) bool {
		return holdsName(t.Name, spec) || t.Name != "" && (Within(t.Name, spec) || Within(t.ID(), spec))
	})
}

// under matches the tests in the file or folder that spec names.
func (q *query) under(spec string) func(Test) bool {
	dir := q.w.Rel(strings.TrimSuffix(spec, "..."))
	return func(t Test) bool { return Within(dir, t.File) }
}

// Matches reports whether spec is the test's id, its file or a folder above, or a run of whole parts of its name.
func (t Test) Matches(spec string) bool {
	file, name, _ := strings.Cut(spec, "::")
	return Within(spec, t.File) || holdsName(t.Name, spec) || file == t.File && holdsName(t.Name, name)
}

// holdsName reports whether part is a run of whole parts of name.
func holdsName(name, part string) bool {
	for rest := name; part != ""; {
		at := strings.Index(rest, part)
		if at < 0 {
			break
		}
		before, after := name[:len(name)-len(rest)+at], rest[at+len(part):]
		starts := before == "" || slices.ContainsFunc(separators, func(s string) bool { return strings.HasSuffix(before, s) })
		if starts && (after == "" || slices.ContainsFunc(separators, func(s string) bool { return strings.HasPrefix(after, s) })) {
			return true
		}
		rest = rest[at+1:]
	}
	return false
}

// SplitLine splits "file:line". Without a line number it returns the text and 0.
func SplitLine(place string) (file string, line int) {
	at := strings.LastIndexByte(place, ':')
	if line, err := strconv.Atoi(place[at+1:]); at > 0 && err == nil && line > 0 {
		return place[:at], line
	}
	return place, 0
}
