package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
	"lanehand/server/secret"
)

// Result is how the tests went on one change. It is a stored format.
type Result struct {
	// Key is "" if no test was asked for.
	Key     string       `json:"key"`
	Choices []task.Tests `json:"choices,omitzero"`
	// Untestable is true for a project with no tests.
	Untestable bool `json:"untestable,omitzero"`
	// Built is true if the changed code was built without a fault, and BrokenBefore if its only faults are old ones.
	Built        bool              `json:"built,omitzero"`
	BrokenBefore bool              `json:"brokenBefore,omitzero"`
	Faults       []ext.TestFailure `json:"faults,omitzero"`

	// Failed counts the failures that are the change's doing, as far as can be told, and Failures has the first few.
	Failed   int        `json:"failed,omitzero"`
	Failures []ext.Test `json:"failures,omitzero"`
	// Before failed without the change too. Flaky passed when they were run again.
	Before []string `json:"before,omitzero"`
	Flaky  []string `json:"flaky,omitzero"`

	Passed  int `json:"passed,omitzero"`
	Skipped int `json:"skipped,omitzero"`
	// Suites are the commands among Passed, of which only the exit status is known.
	Suites []string `json:"suites,omitzero"`
	// Unaffected have a result that the change cannot alter. LeftOut have none, and the regimen does not ask for them.
	Unaffected int `json:"unaffected,omitzero"`
	LeftOut    int `json:"leftOut,omitzero"`
	// NotRun were due, and were not reached.
	NotRun     int  `json:"notRun,omitzero"`
	OverBudget bool `json:"overBudget,omitzero"`
	// Problem says why some tests could not be looked for or run.
	Problem string `json:"problem,omitzero"`

	// Lines are by path from the top of the checkout. Traceless is true if some test's lines are not known.
	Lines     map[store.Name][]Line `json:"lines,omitzero"`
	Traceless bool                  `json:"traceless,omitzero"`
	// Unrecorded is true while that is because tests have run plainly, and are yet to be recorded.
	Unrecorded bool `json:"unrecorded,omitzero"`
	// FailWithout and PassWithout are the new tests, by how they go on the code before the change.
	FailWithout []string `json:"failWithout,omitzero"`
	PassWithout []string `json:"passWithout,omitzero"`
}

// NotTested is what is said where no test was asked for.
const NotTested = "not tested"

// How much is kept of failures and suites.
const (
	shownCommand  = 80
	shownNames    = 3
	shownFailures = 10
	shownOutput   = 2 << 10
)

func (r *Result) addFailures(failed []ext.Test) {
	r.Failed += len(failed)
	for _, test := range failed[:min(len(failed), shownFailures)] {
		failure := *cmp.Or(test.Failure, &ext.TestFailure{Message: test.Reason})
		failure.Message = secret.Hide(prompt.Clip(failure.Message, shownOutput))
		failure.Output = secret.Hide(prompt.Clip(failure.Output, shownOutput))
		r.Failures = append(r.Failures, ext.Test{ID: test.ID, Failure: &failure})
	}
}

func (r *Result) addPass(test ext.Test) {
	r.Passed++
	if isSuite(test) {
		r.Suites = append(r.Suites, prompt.Clip(test.Name, shownCommand))
	}
}

// Fails reports whether the change breaks a test or the build.
func (r Result) Fails() bool { return r.Failed+len(r.Faults) > 0 }

// CannotTell reports whether some tests could not be run, or all were failing already.
func (r Result) CannotTell() bool {
	return r.Problem != "" || len(r.Before) > 0 && r.Passed+r.Unaffected == 0
}

// Tree is the one that the tests ran on, if they ran on any.
func (r Result) Tree() string {
	_, tree, _ := strings.Cut(r.Key, "..")
	tree, _, _ = strings.Cut(tree, "+")
	return tree
}

// State sums the result up.
func (r Result) State() ext.EvidenceState {
	switch {
	case r.Fails():
		return ext.EvidenceFailed
	case r.OverBudget, r.NotRun > 0, r.Problem != "", r.Passed == 0 && (len(r.Before) > 0 || r.LeftOut > 0 && r.Unaffected > 0):
		return ext.EvidenceIncomplete
	case r.Passed+r.Unaffected+len(r.Flaky) > 0:
		return ext.EvidencePassed
	default:
		return ext.EvidenceNone
	}
}

// settles reports whether running the choices on the same tree again would add nothing. A failure never does, since
// its cause may lie outside the tree, and have been mended.
func (r Result) settles(choices []task.Tests) bool {
	if r.Fails() || r.OverBudget || r.Problem != "" {
		return false
	}
	return !slices.ContainsFunc(choices, func(choice task.Tests) bool { return choice.Any() && !slices.Contains(r.Choices, choice) })
}

// Summary is the result as clients get it.
func (r Result) Summary() ext.Evidence {
	return ext.Evidence{State: r.State(), Text: r.String(), UntestedLines: r.untestedLines()}
}

var numbers = message.NewPrinter(language.English)

// String words the result. It always says what was left out.
func (r Result) String() string {
	switch {
	case r.Key == "":
		return NotTested
	case r.Key == noChange:
		return "there is no change to test"
	case len(r.Faults) > 0:
		fault := r.Faults[0]
		first, _, _ := strings.Cut(fault.Message, "\n")
		return fmt.Sprintf("it does not build (%s:%d: %.200s), so no test ran", fault.File, fault.Line, first)
	}
	text := r.counts()
	if r.Untestable {
		text = "the project has no tests"
	}
	for _, remark := range []struct {
		holds bool
		text  string
	}{
		{len(r.Suites) == 1, strings.Join(r.Suites, "") + " exited with 0, and counts as one test"},
		{len(r.Suites) > 1, numbers.Sprintf("%d commands exited with 0, and count as one test each", len(r.Suites))},
		{r.Untestable && r.Built, "the change builds"},
		{r.BrokenBefore, "the build has faults that it had before"},
		{r.OverBudget, "the budget ran out"},
		{r.Problem != "", r.Problem},
	} {
		if remark.holds {
			text += "; " + remark.text
		}
	}
	return text
}

func (r Result) counts() string {
	var parts []string
	say := func(count int, what string, ids ...string) {
		if count > 0 {
			parts = append(parts, numbers.Sprintf("%d %s%s", count, what, named(ids, count)))
		}
	}
	var failed []string
	for _, test := range r.Failures {
		failed = append(failed, test.ID)
	}
	say(r.Failed, "failed", failed...)
	parts = append(parts, numbers.Sprintf("%d passed", r.Passed))
	say(len(r.Flaky), "flaky", r.Flaky...)
	say(len(r.Before), "failed without this change too", r.Before...)
	say(r.Skipped, "skipped")
	say(r.NotRun, "did not run")
	say(r.LeftOut, "left out by the regimen")
	return strings.Join(append(parts, numbers.Sprintf("%d unaffected", r.Unaffected)), ", ")
}

func named(ids []string, count int) string {
	if len(ids) == 0 {
		return ""
	}
	ids = slices.Clone(ids[:min(len(ids), shownNames)])
	if count > len(ids) {
		ids = append(ids, "…")
	}
	return " (" + strings.Join(ids, ", ") + ")"
}

// OnNewTests says how the change's new tests go without it, or is empty.
func (r Result) OnNewTests() []string {
	if count := len(r.FailWithout); count > 0 {
		return []string{fmt.Sprintf("New tests check the change: %d of %d fail without it%s",
			count, count+len(r.PassWithout), named(r.FailWithout, count))}
	}
	if count := len(r.PassWithout); count > 0 {
		return []string{"New tests may not check the change: all pass without it" + named(r.PassWithout, count)}
	}
	return nil
}

// Output lists what failed, with the evidence.
func (r Result) Output() string { return prompt.Render("test-failures", r) }

// Feedback is the prompt that sends the failures back to the agent.
func (r Result) Feedback() string { return prompt.Render("tests-failed", r.Output()) }
