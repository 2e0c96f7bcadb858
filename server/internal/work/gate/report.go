package gate

import (
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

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
