package coverage

import "time"

// Test is the smallest thing that is selected and run.
type Test struct {
	File string `json:"file"`
	// Name is unique in the file and the same in every checkout, such as "TestCart::test_total[empty]".
	Name string `json:"name"`
	// Line is in File, from 1; 0 if unknown.
	Line int `json:"line,omitempty"`
}

// ID is "file::name". A file that stands for its unknown tests has no name, and its path is the id.
func (t Test) ID() string {
	if t.Name == "" {
		return t.File
	}
	return t.File + "::" + t.Name
}

// Status is how a test ended.
type Status string

// An expected failure is Skipped or Passed, as its framework counts it.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is one test's outcome.
type Result struct {
	Test
	Status   Status        `json:"status"`
	Duration time.Duration `json:"duration,omitempty"`
	// Empty marks a command that found no tests. It is Skipped, or Failed if its runner takes that for an error.
	Empty bool `json:"empty,omitempty"`
	// Failure is set when Status is Failed.
	Failure *Failure `json:"failure,omitempty"`
}

// Failure says what went wrong and where.
type Failure struct {
	// Message is the assertion or error, in a few lines.
	Message string `json:"message"`
	// File and Line are the place in the project that is nearest to the fault. File may be absolute.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Output is the traceback and what the test printed.
	Output string `json:"output,omitempty"`
}
