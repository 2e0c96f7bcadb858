package covertest

import (
	"fmt"
	"slices"
	"strings"

	"lanehand/coverage"
)

// expect checks that each name matches one of the tests, and that each test is named.
func (s *scenario) expect(what string, tests []coverage.State, names []string) {
	var faults []string
	for _, name := range names {
		if !slices.ContainsFunc(tests, func(t coverage.State) bool { return t.Matches(name) }) {
			faults = append(faults, fmt.Sprintf("%s is not %s", name, what))
		}
	}
	for _, test := range tests {
		if !slices.ContainsFunc(names, test.Matches) {
			faults = append(faults, fmt.Sprintf("%s is %s: %s", test.ID(), what, test.Stale))
			if test.Failure != nil {
				faults = append(faults, describe(test.Failure), test.Failure.Output)
			}
		}
	}
	if faults != nil {
		s.Fatalf("%s", strings.Join(faults, "\n"))
	}
}

// each checks that some tests have this name, and that a property of each holds text.
func (s *scenario) each(tests []coverage.State, name, text string, property func(coverage.State) string) {
	tests = slices.DeleteFunc(slices.Clone(tests), func(t coverage.State) bool { return !t.Matches(name) })
	if len(tests) == 0 {
		s.Fatalf("no such test matches %s", name)
	}
	for _, test := range tests {
		if got := property(test); !strings.Contains(got, text) {
			s.Fatalf("%s: got %q, want %q in it", test.ID(), got, text)
		}
	}
}

func failed(tests []coverage.State) []coverage.State {
	return slices.DeleteFunc(slices.Clone(tests), func(t coverage.State) bool { return t.Status != coverage.Failed })
}

func describe(f *coverage.Failure) string {
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
}

func (s *scenario) expectSpare(want bool) {
	if s.hadSpare != want {
		s.Fatalf("a spare runner was used: %v", s.hadSpare)
	}
}
