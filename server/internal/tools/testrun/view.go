package testrun

import (
	"fmt"
	"strings"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
)

// listedTest is a test in a list, where its output would be too much.
func listedTest(state coverage.State) ext.Test {
	test := ext.Test{
		ID: state.ID(), File: state.File, Name: state.Name, Line: state.Line, Framework: state.Framework,
		Status: ext.TestStatus(state.Status), Empty: state.Empty, Stale: state.Stale != "", Reason: state.Stale,
		Milliseconds: float64(state.Duration.Microseconds()) / 1000,
	}
	if test.Empty && !test.Stale {
		test.Reason = "found no tests"
	}
	if f := state.Failure; f != nil {
		test.Failure = &ext.TestFailure{Message: f.Message, File: f.File, Line: f.Line}
	}
	return test
}

// ranTest is a test that has just run.
func ranTest(state coverage.State) ext.Test {
	test := listedTest(state)
	test.Stale = false
	if f := state.Failure; f != nil {
		test.Failure.Output, test.Reason = f.Output, f.Message
		if f.File != "" && f.Line > 0 && !strings.HasPrefix(f.Message, fmt.Sprintf("%s:%d: ", f.File, f.Line)) {
			test.Reason = fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
		}
	}
	return test
}

func count(counts *ext.TestCounts, test ext.Test) {
	if test.Empty && test.Status == ext.TestSkipped && !test.Stale {
		return
	}
	if test.Stale {
		counts.Stale++
	}
	counts.Total++
	switch test.Status {
	case ext.TestPassed:
		counts.Passed++
	case ext.TestFailed:
		counts.Failed++
	case ext.TestSkipped:
		counts.Skipped++
	}
}
