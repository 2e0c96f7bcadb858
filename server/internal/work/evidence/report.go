package evidence

import (
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// Report is how the tests went.
type Report struct {
	Passed int
	// Failed are the change's doing, as far as can be told. Before failed without it too.
	Failed, Before []ext.Test
	// Problem says why some tests could not be run.
	Problem string
}

// String words the report for the user.
func (r Report) String() string {
	var parts []string
	if r.Passed > 0 {
		parts = append(parts, fmt.Sprintf("%d passed", r.Passed))
	}
	if len(r.Failed) > 0 {
		parts = append(parts, fmt.Sprintf("%d failed (%s)", len(r.Failed), names(r.Failed)))
	}
	if len(r.Before) > 0 {
		parts = append(parts, fmt.Sprintf("%d failed without this change too (%s)", len(r.Before), names(r.Before)))
	}
	if len(parts) == 0 {
		parts = []string{NotTested}
	}
	if r.Problem != "" {
		parts = append(parts, r.Problem)
	}
	return strings.Join(parts, "; ")
}

func problemIn(report ext.TestReport) string {
	for _, notice := range report.Notices {
		if notice.Level == ext.LevelError {
			return notice.Text
		}
	}
	return ""
}

// failedAmong returns the listed tests that have failed, by themselves or with their whole file.
func (r Report) failedAmong(listed ext.TestReport) (specs []string) {
	failed := map[string]bool{}
	for _, test := range r.Failed {
		failed[test.ID] = true
	}
	for _, test := range listed.Tests {
		if failed[test.ID] || failed[test.File] {
			specs = append(specs, test.ID)
		}
	}
	return specs
}

// excuse moves the failures that another run has too over to Before.
func (r *Report) excuse(other ext.TestReport) {
	for _, old := range other.Tests {
		at := slices.IndexFunc(r.Failed, func(t ext.Test) bool { return t.ID == old.ID })
		if at >= 0 && old.Status == ext.TestFailed {
			r.Before = append(r.Before, r.Failed[at])
			r.Failed = slices.Delete(r.Failed, at, at+1)
		}
	}
}

// NotTested is what a report says when no test ran.
const NotTested = "not tested"

// How much of the failures is shown.
const (
	shownNames    = 3
	shownFailures = 10
	shownOutput   = 2 << 10
)

func names(tests []ext.Test) string {
	var ids []string
	for _, test := range tests[:min(len(tests), shownNames)] {
		ids = append(ids, test.ID)
	}
	if len(tests) > shownNames {
		ids = append(ids, "…")
	}
	return strings.Join(ids, ", ")
}

// Failures lists what failed, with the evidence.
func (r Report) Failures() string {
	type failure struct {
		ID string
		ext.TestFailure
	}
	var shown []failure
	for _, test := range r.Failed[:min(len(r.Failed), shownFailures)] {
		f := failure{ID: test.ID, TestFailure: ext.TestFailure{Message: test.Reason}}
		if test.Failure != nil {
			f.TestFailure = *test.Failure
		}
		f.Message, f.Output = prompt.Clip(f.Message, shownOutput), prompt.Clip(f.Output, shownOutput)
		shown = append(shown, f)
	}
	return prompt.Render("test-failures", map[string]any{"Shown": shown, "More": len(r.Failed) - len(shown)})
}

// Feedback is the prompt that sends the failures back to the agent.
func (r Report) Feedback() string { return prompt.Render("tests-failed", r.Failures()) }
