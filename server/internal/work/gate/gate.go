// Package gate enforces the testing regimen: it runs the tests that a change calls for, and tells new failures from old.
package gate

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// Runner lists and runs the tests in the folder of the caller in ctx, and in that caller's sandbox.
type Runner interface {
	List(ctx context.Context) (ext.TestReport, error)
	Run(ctx context.Context, specs []string) (ext.TestReport, error)
}

// Check is a change to test. It is in the checkout Root, and the caller's folder is in there.
type Check struct {
	Root  string
	Files []git.LineChanges
	// Choices are run together.
	Choices []task.Tests
	// AtBase, if set, runs work for a caller in a checkout without the change.
	AtBase func(ctx context.Context, work func(context.Context) error) error
}

// Report is how the tests went.
type Report struct {
	Passed int
	// Failed are the change's doing, as far as can be told. Before failed without it too.
	Failed, Before []ext.Test
	// Problem says why some tests could not be run.
	Problem string
}

// Run runs the tests that the choices hold.
func Run(ctx context.Context, runner Runner, check Check) (report Report, err error) {
	if !slices.ContainsFunc(check.Choices, task.Tests.Any) || len(check.Files) == 0 {
		return report, nil
	}
	listed, err := runner.List(ctx)
	if err != nil {
		return report, err
	}
	specs, added := check.choose(listed)
	if report.Problem = problemIn(listed); len(specs) == 0 {
		return report, nil
	}
	if len(specs) == len(listed.Tests) {
		specs = nil
	}
	ran, err := runner.Run(ctx, specs)
	if err != nil {
		return report, err
	}
	if ran.Stopped {
		return report, ext.Errorf(ext.Cancelled, "the test run was stopped")
	}
	report.Passed, report.Problem = ran.Counts.Passed, problemIn(ran)
	report.Failed = slices.DeleteFunc(ran.Tests, func(t ext.Test) bool { return t.Status != ext.TestFailed })
	if check.AtBase != nil && slices.ContainsFunc(report.Failed, func(t ext.Test) bool { return !added[t.ID] }) {
		// If the base cannot be tested, every failure stays the change's.
		_ = check.AtBase(ctx, func(ctx context.Context) error { return report.excuse(ctx, runner) })
	}
	return report, context.Cause(ctx)
}

// choose returns the ids to run, and which tests the change adds.
func (c Check) choose(listed ext.TestReport) (specs []string, added map[string]bool) {
	changed, folders, added := map[string]git.LineChanges{}, map[string]bool{}, map[string]bool{}
	for _, file := range c.Files {
		changed[file.Path], folders[path.Dir(file.Path)] = file, true
	}
	project, _ := filepath.Rel(c.Root, listed.Root)
	for _, test := range listed.Tests {
		file := path.Join(filepath.ToSlash(project), test.File)
		lines, touched := changed[file]
		// Where the lines are not known, a test of a changed file that has never run is taken for new.
		isNew := lines.AddedAt[test.Line] || touched && (test.Line == 0 || lines.AddedAt == nil && test.Status == ext.TestNotRun)
		near := test.File == "."
		for folder := file; folder != "." && !near; {
			folder = path.Dir(folder)
			near = folders[folder]
		}
		if slices.ContainsFunc(c.Choices, func(choice task.Tests) bool { return choice.Includes(isNew, test.Stale, near) }) {
			specs, added[test.ID] = append(specs, test.ID), lines.AddedAt[test.Line]
		}
	}
	return specs, added
}

// excuse moves the failures that the base has too over to Before.
func (r *Report) excuse(ctx context.Context, runner Runner) error {
	listed, err := runner.List(ctx)
	if err != nil {
		return err
	}
	failed := map[string]bool{}
	for _, test := range r.Failed {
		failed[test.ID] = true
	}
	var specs []string
	for _, test := range listed.Tests {
		if failed[test.ID] || failed[test.File] {
			specs = append(specs, test.ID)
		}
	}
	if len(specs) == 0 {
		return nil
	}
	ran, err := runner.Run(ctx, specs)
	for _, old := range ran.Tests {
		if at := slices.IndexFunc(r.Failed, func(t ext.Test) bool { return t.ID == old.ID }); at >= 0 && old.Status == ext.TestFailed {
			r.Before, r.Failed = append(r.Before, r.Failed[at]), slices.Delete(r.Failed, at, at+1)
		}
	}
	return err
}

func problemIn(report ext.TestReport) string {
	for _, notice := range report.Notices {
		if notice.Level == ext.LevelError {
			return notice.Text
		}
	}
	return ""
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

// Weakened names the tests that a change deletes, skips or takes checks from.
func Weakened(files []git.LineChanges) []string {
	edits := make([]task.FileEdit, len(files))
	for i, file := range files {
		edits[i] = task.FileEdit{Path: file.Path, Removed: file.Removed, Added: file.Added}
	}
	return task.Weakened(edits)
}

// Edition tells one state of a change from another.
func Edition(files []git.LineChanges) string {
	sum := sha256.New()
	for _, file := range files {
		// Where lines are not known, no two states count as the same.
		if file.AddedAt == nil {
			return rand.Text()
		}
		fmt.Fprintf(sum, "%q %q %q", file.Path, file.Removed, file.Added)
	}
	return string(sum.Sum(nil))
}
