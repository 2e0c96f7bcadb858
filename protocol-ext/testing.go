package ext

import "slices"

var (
	// TestList lists tests, with their last results and why each is stale. It runs none, and is cheap enough to call
	// after every change to a file.
	TestList = method[TestSelection, TestReport]("test/list", RoleAgent)
	// TestRun runs tests, records their coverage, and returns those that ran. One run at a time goes on in a checkout;
	// another waits. Cancelling the request stops it, and keeps the results so far.
	TestRun = method[TestRequest, TestReport]("test/run", RoleAgent)
	// TestAwait waits until a file has been saved since the last call. With no mark it returns at once. Call it between
	// runs of the stale tests, to rerun what each save affects.
	TestAwait = method[TestMark, TestMark]("test/await")
	// TestCancel stops a run, whoever started it.
	TestCancel = method[TestRunRef, None]("test/cancel")
	// TestCoverage says which tests run each line of a file, as it is on disk now.
	TestCoverage = method[SourcePlace, LineCoverage]("test/coverage", RoleAgent)
	// TestCoverageSummary counts the covered lines of every file that a test has loaded.
	TestCoverageSummary = method[None, []FileCoverage]("test/coverageSummary", RoleAgent)

	// TestProgressed carries news of any run, an agent's too. After the last of a run, stale marks and coverage have changed.
	TestProgressed = event[TestProgress]("testProgressed")
)

// TestSelection chooses tests.
type TestSelection struct {
	// Specs are folders, test files, ids, `file:line` or names. Paths start from the caller's folder, or else from the
	// report's root. None means all tests.
	Specs []string `json:"specs,omitzero"`
	// Stale leaves out the tests that need no run.
	Stale bool `json:"stale,omitzero"`
}

// TestRequest starts a run.
type TestRequest struct {
	TestSelection
	// Run is an id of the caller's choice, by which it knows the run's events. Without one the daemon makes it up.
	Run string `json:"run,omitzero"`
}

// TestMark stands for the sources as they were at one time.
type TestMark struct {
	Mark string `json:"mark,omitzero"`
}

// TestRunRef names a run.
type TestRunRef struct {
	Run string `json:"run"`
}

// TestReport is a list of tests, or the results of a run.
type TestReport struct {
	// Root is the absolute folder that ids and files start from.
	Root  string `json:"root"`
	Tests []Test `json:"tests"`
	// Counts cover Tests; in a list of stale tests, the fresh ones too.
	Counts TestCounts `json:"counts"`
	// Stopped is true for a run that was cancelled before its end.
	Stopped bool `json:"stopped,omitzero"`
	// Notices say, for one, why a language's tests could not be looked for.
	Notices []Notice `json:"notices"`
}

// Blocked reports whether some tests could not be looked for, or cannot run.
func (r TestReport) Blocked() bool {
	return slices.ContainsFunc(r.Notices, func(n Notice) bool { return n.Level == LevelError })
}

// TestCounts sum tests up.
type TestCounts struct {
	Total   int `json:"total"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Stale is 0 for a run.
	Stale int `json:"stale"`
}

// Test is one test and what is known of it.
type Test struct {
	// ID is `file::name`.
	ID string `json:"id"`
	// File has forward slashes. It is "." for the `[testing] command`.
	File string `json:"file"`
	// Name is empty for a file that fails as a whole, as with a build error. Its id is then the file.
	Name string `json:"name"`
	// Line counts from 1.
	Line      int        `json:"line,omitzero"`
	Framework string     `json:"framework,omitzero"`
	Status    TestStatus `json:"status"`
	// Empty marks a suite that runs as one command, and found no tests. It is skipped, and then counts only while
	// it is stale. It has failed if its runner takes that for an error.
	Empty bool `json:"empty,omitzero"`
	// Stale is only set in a list.
	Stale bool `json:"stale,omitzero"`
	// Reason says, in a list, why it is stale or that it is empty; in a run, why it failed, or else why it was chosen as stale.
	Reason       string       `json:"reason"`
	Milliseconds float64      `json:"milliseconds,omitzero"`
	Failure      *TestFailure `json:"failure,omitzero"`
}

// TestStatus is how a test last ended.
type TestStatus string

// The statuses of a test.
const (
	TestNotRun  TestStatus = ""
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// TestFailure says what went wrong and where.
type TestFailure struct {
	// Message is the assertion or error, in a few lines.
	Message string `json:"message"`
	// File starts from the root, unless it is absolute.
	File string `json:"file,omitzero"`
	Line int    `json:"line,omitzero"`
	// Output is the traceback and what the test printed. A list leaves it out.
	Output string `json:"output,omitzero"`
}

// TestProgress is what has happened in a run since its last event. Apply Queued, then Started, then Finished.
type TestProgress struct {
	Run string `json:"run"`
	// Root differs from a list's for a run in another checkout.
	Root string `json:"root"`
	// By is "user", "agent" or a session's id.
	By    string       `json:"by"`
	State TestRunState `json:"state"`
	// Queued may hold tests that no list has shown yet.
	Queued []Test `json:"queued,omitzero"`
	// Started are ids.
	Started  []string `json:"started,omitzero"`
	Finished []Test   `json:"finished,omitzero"`
	// Done and Total count the whole run's tests. Total changes as files are collected.
	Done  int `json:"done"`
	Total int `json:"total"`
}

// TestRunState is how far a run is.
type TestRunState string

const (
	// TestRunWaiting is behind another run in the same checkout.
	TestRunWaiting TestRunState = "waiting"
	// TestRunRunning is under way.
	TestRunRunning TestRunState = "running"
	// TestRunEnded is the last event of every run. A queued test that has not finished by then did not run.
	TestRunEnded TestRunState = "ended"
)

// SourcePlace is a file, or a line in it.
type SourcePlace struct {
	// Path is absolute, or starts from the caller's folder or the root.
	Path string `json:"path"`
	// Line counts from 1. It is absent for the whole file.
	Line int `json:"line,omitzero"`
}

// FileCoverage counts a file's lines.
type FileCoverage struct {
	// File starts from the root of the tests.
	File string `json:"file"`
	// Covered is how many of the Runnable lines some test runs.
	Covered  int `json:"covered"`
	Runnable int `json:"runnable"`
}

// LineCoverage is which tests run a file's lines. A test also counts for the set-up that it shares.
type LineCoverage struct {
	FileCoverage
	// Lines are those that can run, or only the one that was asked about; none if no statement is on it.
	Lines []CoveredLine `json:"lines"`
	// Tests are all that run any of Lines.
	Tests []Test `json:"tests"`
	// Notices say, for one, that no test has run yet.
	Notices []Notice `json:"notices"`
}

// CoveredLine is one line that can run.
type CoveredLine struct {
	Line int `json:"line"`
	// Count is how many tests run it.
	Count int `json:"count"`
	// Tests are their ids: for a whole file, only the first 20.
	Tests []string `json:"tests"`
}
