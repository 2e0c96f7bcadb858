// Package coverage knows which test depends on what, and so which tests are stale.
//
// A Language supplies facts: what a source file contains (Outline) and what a test touched (Trace). The Engine keeps
// those facts by content and does all the selecting. Paths are slash-separated and relative to the workspace's root
// unless a comment says otherwise.
package coverage

import "context"

// Language finds, describes and runs the tests of one family of frameworks. It must be safe for concurrent use.
type Language interface {
	// Name is short and fixed, such as "go".
	Name() string
	// Frameworks are the names that its projects may have, and that settings may use.
	Frameworks() []string
	// Revision changes whenever outlines or traces would, which discards what is cached. See Digest.
	Revision() string
	// IsSource reports whether Outline understands the file, from its path alone.
	IsSource(path string) bool
	// Detect finds the projects among files, which is sorted and omits hidden folders, node_modules and virtual
	// environments. The answer is kept until the list, the workspace, or one of a project's Inputs or Watch changes.
	// After an error, the tests of each project that was not returned are stale, with the error as their reason.
	Detect(ctx context.Context, w *Workspace, files []string) ([]Project, error)
	// Discover lists the tests in some of a project's TestFiles, through Listed and Broken. It is not called before a run.
	Discover(ctx context.Context, w *Workspace, p Project, files []string, r Reporter) error
	// Outline describes each source, in order. Answers are kept by content and file extension, so nothing else of the
	// path may matter. A syntax error is Outline.Invalid, not an error.
	Outline(ctx context.Context, w *Workspace, p Project, sources []Source) ([]Outline, error)
	// Run runs the targets and reports as it goes. Failing tests are no error; a runner that cannot start, or dies, is.
	// The engine fails the tests that had started and not finished, and enforces time limits through ctx.
	Run(ctx context.Context, w *Workspace, p Project, targets []Target, r Reporter) error
}

// Project is a folder whose tests one framework runs.
type Project struct {
	// Dir is "." for the root.
	Dir string
	// Framework is one of its language's Frameworks, "command", or the Tool of a usual.Suite.
	Framework string
	TestFiles []string
	// TestCode are the files that exist only for the tests, and so count in no total. Nil stands for TestFiles.
	TestCode []string
	// Toolchain names what runs the tests, such as "Python 3.12.4". Every test is stale when it changes, so it must
	// not hold the root's path: another checkout reuses the results.
	Toolchain string
	// Inputs are the files and folders that every test depends on: configuration, lock files, the folder of installed
	// packages. They need not exist and may be absolute. A folder stands for the names in it.
	Inputs []string
	// Watch are further paths whose change calls for a new Detect and Discover, without making anything stale.
	Watch []string
	// Variables are the environment variables that every test depends on.
	Variables []string
	// ExactLoads promises that a test's traces name every source that it could have used, as a linker's list does.
	// An edit then never selects a test that merely uses the same name.
	ExactLoads bool
	// UnseenReads says that the recorder cannot see which files a test opens. Its traces name those that Detect was
	// given (see Data), and the engine adds the files in hidden folders.
	UnseenReads bool
	// OpenScope says that a new source can hide a name from the others, with no edit to them. The users of the names at
	// its top level are then selected.
	OpenScope bool
	// Compiled says that its runner refuses code that does not build, even code that no test reaches. A run of the
	// stale tests then ends with the language's Checker, so that it fails where a full run would.
	Compiled bool
	// Replaces is the manifest of the usual.Suite whose tests these are, which then does not run as one test.
	Replaces string
	// Obstacle, if set, says why the tests that it Replaces cannot run, and what to do about that. See Blocked.
	Obstacle string
	// Detail is the language's own, handed back with the project and never stored.
	Detail any
}

// Source is one version of a source file.
type Source struct {
	Path    string
	Content []byte
}

// Target asks for tests of one file, by Test.Name.
type Target struct {
	File string
	// Only, unless empty, names the tests to run. Otherwise all run that Except does not name, so that a test which
	// nobody has seen yet (a new parameter, say) runs too.
	Only, Except []string
	// Skip names the parts of those tests that need no run. See Trace.Parts.
	Skip []string
	// Urgent marks a file that failed last time or has new tests, for a runner that keeps to an order of its own otherwise.
	Urgent bool
}

// Reporter takes what a language finds. Its methods may be called from any goroutine.
type Reporter interface {
	// Listed gives every test that a file holds, also those that will not run. A run calls it for each file it collects.
	Listed(file string, tests []Test)
	// Broken reports a file that does not build or cannot be collected, or whose own set-up or tear-down failed.
	Broken(file string, failure Failure)
	Started(test Test)
	// Finished gives a test's result, and its trace if that is known; without one the test stays stale. A later call
	// for the same test replaces the result and adds to the trace.
	Finished(result Result, trace *Trace)
	// Shared gives the trace of work that several tests lean on, under a key of the language's choice. It may come
	// before or after the tests that name it in Trace.Leans; calls with one key add up.
	Shared(key string, trace Trace)
}
