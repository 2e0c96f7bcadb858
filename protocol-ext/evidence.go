package ext

var (
	// ReviewTest runs the tests of a review as it is now, with no budget, and returns when they have ended.
	// It goes on with those that the budget left out.
	ReviewTest = method[ReviewQuery, ReviewSummary]("review/test")
	// ReviewCover asks the agent for tests of the new lines that no passing test runs. Unsent comments go with that.
	ReviewCover = method[ReviewQuery, Finished]("review/cover")
)

// Evidence is how Lanehand's own tests went on a change.
type Evidence struct {
	State EvidenceState `json:"state"`
	// Text says what ran and what was left out, such as "212 passed, 1,804 unaffected".
	Text string `json:"text"`
	// UntestedLines adds up those of the hunks.
	UntestedLines int `json:"untestedLines,omitzero"`
}

// EvidenceState sums up a change's tests.
type EvidenceState string

const (
	// EvidencePassed means that the change builds, and that all the tests it calls for pass on this very tree.
	EvidencePassed EvidenceState = "passed"
	// EvidenceFailed means that the change breaks a test or the build.
	EvidenceFailed EvidenceState = "failed"
	// EvidenceIncomplete means that nothing failed, but some tests did not run, as when the budget ran out.
	EvidenceIncomplete EvidenceState = "incomplete"
	// EvidenceOutOfDate means that the change is no longer the one that was tested. `reviewChanged` follows with a new result.
	EvidenceOutOfDate EvidenceState = "outOfDate"
	// EvidenceNone means that there is nothing to run: the project has no tests, or the regimen asks for none.
	EvidenceNone EvidenceState = "none"
)

// HunkEvidence says which passing tests run a hunk's new lines. All of it is absent where that is not known: for a
// result that is out of date, a rejected hunk, a file of tests, or one that no coverage is recorded for.
type HunkEvidence struct {
	// UntestedLines counts its added, runnable lines that no passing test runs.
	UntestedLines *int `json:"untestedLines,omitzero"`
	// Untested has the numbers of those lines, in the file as it is now.
	Untested []int `json:"untested,omitzero"`
	// Tests names a few of the passing tests that run the others.
	Tests []string `json:"tests,omitzero"`
	// Tested says all this in a line, such as "Tested by TestTotal and others; 2 untested lines".
	// It is absent for a hunk with no runnable line.
	Tested string `json:"tested,omitzero"`
}
