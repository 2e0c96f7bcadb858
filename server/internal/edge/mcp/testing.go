package mcp

import (
	"context"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
)

type testChoice struct {
	Tests []string `json:"tests,omitempty" jsonschema:"folders, test files, ids or names; none means all"`
}

type testRunInput struct {
	testChoice
	Stale bool `json:"stale,omitempty" jsonschema:"run only those that a change can have broken; the quick way to check your work"`
	Debug bool `json:"debug,omitempty" jsonschema:"also get the stack and locals where the first failure happens"`
}

type testCoverageInput struct {
	File string `json:"file" jsonschema:"a source file"`
	Line int    `json:"line,omitempty" jsonschema:"one line of it, from 1"`
}

// How much an answer names before it only counts.
const (
	maxTestsNamed    = 40
	maxFailuresShown = 10
	maxFailureLines  = 12
)

const noTests = "No tests were found. The user can name another suite with command under [testing] in .lanehand/config.toml.\n"

func testingTools(t *toolbox) {
	addReader(t, "test_list", "List the project's tests, with their last results. Runs none.", listTests)
	addReader(t, "test_stale", "List the tests that need a run, and why: they never ran, last failed, "+
		"or depend on something that changed. Runs none.", staleTests)
	addTool(t, "test_run", "Run tests, and get counts and each failure's assertion and place. After an edit, "+
		"set stale to run only the tests that it can break.", runTests)
	addReader(t, "test_coverage",
		"Show which lines of a source file no test runs, or which tests run one line.", testCoverage)
}

func listTests(ctx context.Context, api ext.Client, in testChoice) (string, error) {
	report, err := ext.TestList.Call(ctx, api, ext.TestSelection{Specs: in.Tests})
	c := report.Counts
	if err != nil || c.Total == 0 {
		return withNotices(noTests, report.Notices), err
	}
	var rows []string
	if c.Total > maxTestsNamed && report.Tests[0].File != report.Tests[len(report.Tests)-1].File {
		rows = testsByFile(report.Tests)
	} else {
		for _, test := range report.Tests {
			state := string(test.Status)
			if test.Stale {
				state = "stale"
			}
			rows = append(rows, test.ID+" "+state)
		}
	}
	head := fmt.Sprintf("%s: %d passed, %d failed, %d skipped; %d stale.\n", countTests(c.Total), c.Passed, c.Failed, c.Skipped, c.Stale)
	return withNotices(head+someOf(rows, maxTestsNamed), report.Notices), nil
}

func testsByFile(tests []ext.Test) (rows []string) {
	for start, i := 0, 1; i <= len(tests); i++ {
		if i == len(tests) || tests[i].File != tests[start].File {
			rows, start = append(rows, fmt.Sprintf("%s: %s", tests[start].File, countTests(i-start))), i
		}
	}
	return rows
}

func staleTests(ctx context.Context, api ext.Client, in testChoice) (string, error) {
	report, err := ext.TestList.Call(ctx, api, ext.TestSelection{Specs: in.Tests, Stale: true})
	if err != nil || report.Counts.Total == 0 {
		return withNotices(noTests, report.Notices), err
	}
	var reasons []string
	ids := map[string][]string{}
	for _, test := range report.Tests {
		if ids[test.Reason] == nil {
			reasons = append(reasons, test.Reason)
		}
		ids[test.Reason] = append(ids[test.Reason], "  "+test.ID)
	}
	for i, reason := range reasons {
		reasons[i] = reason + ":\n" + strings.TrimSuffix(someOf(ids[reason], max(3, maxTestsNamed/len(reasons))), "\n")
	}
	head := fmt.Sprintf("Stale: %d of %s.\n", report.Counts.Stale, countTests(report.Counts.Total))
	return withNotices(head+someOf(reasons, maxFailuresShown), report.Notices), nil
}

func runTests(ctx context.Context, api ext.Client, in testRunInput) (string, error) {
	report, err := ext.TestRun.Call(ctx, api, ext.TestRequest{TestSelection: ext.TestSelection{Specs: in.Tests, Stale: in.Stale}})
	c := report.Counts
	head := fmt.Sprintf("%d passed, %d failed, %d skipped.\n", c.Passed, c.Failed, c.Skipped)
	switch {
	case report.Stopped:
		head = "The user stopped the run. Until then: " + head
	case c.Total == 0 && report.Blocked():
		head = "No test ran.\n"
	case len(report.Tests) == 0 && in.Stale:
		head = "No test is stale, so none ran.\n"
	case c.Total == 0:
		head = noTests
	}
	var failures []string
	// first has the test that a failure was shown for, since one fault often fails many alike.
	first := map[string]string{}
	for _, test := range report.Tests {
		if test.Failure == nil {
			continue
		}
		text := "  as " + first[test.Reason]
		if first[test.Reason] == "" {
			first[test.Reason], text = test.ID, someOf(strings.Split(test.Reason, "\n"), maxFailureLines)
		}
		failures = append(failures, "FAIL "+test.ID+"\n"+strings.TrimSuffix(text, "\n"))
	}
	return withNotices(head+someOf(failures, maxFailuresShown)+failureLocals(ctx, api, report.Tests, in), report.Notices), err
}

func testCoverage(ctx context.Context, api ext.Client, in testCoverageInput) (string, error) {
	place := ext.ParseSourcePlace(in.File)
	place.Line = max(place.Line, in.Line)
	covered, err := ext.TestCoverage.Call(ctx, api, place)
	var ids, uncovered []string
	for _, test := range covered.Tests {
		ids = append(ids, test.ID)
	}
	text := fmt.Sprintf("%s:%d is run by %s.\n%s", covered.File, place.Line, countTests(len(ids)), someOf(ids, maxTestsNamed))
	if place.Line == 0 {
		covered.Stretches(func(numbers string, line ext.CoveredLine) {
			if line.Count == 0 {
				uncovered = append(uncovered, numbers)
			}
		})
		text = fmt.Sprintf("%s: %d of %d lines are covered, by %s.\n%s", covered.File, covered.Covered, covered.Runnable, countTests(len(ids)), someOf(ids, maxFailuresShown))
		if uncovered != nil {
			text += "Not covered: " + strings.ReplaceAll(strings.TrimSpace(someOf(uncovered, 5*maxTestsNamed)), "\n", ", ") + "\n"
		}
	} else if len(covered.Lines) == 0 {
		text = fmt.Sprintf("No statement is on %s:%d.\n", covered.File, place.Line)
	}
	return withNotices(text, covered.Notices), err
}

func countTests(n int) string {
	if n == 1 {
		return "1 test"
	}
	return fmt.Sprint(n, " tests")
}

// someOf puts the first rows on a line each, and counts the rest.
func someOf(rows []string, most int) string {
	var text strings.Builder
	for _, row := range rows[:min(len(rows), most)] {
		text.WriteString(row + "\n")
	}
	if len(rows) > most {
		fmt.Fprintf(&text, "(%d more)\n", len(rows)-most)
	}
	return text.String()
}

func withNotices(text string, notices []ext.Notice) string {
	for _, notice := range notices {
		text += notice.Text + "\n"
	}
	return strings.TrimSuffix(text, "\n")
}
