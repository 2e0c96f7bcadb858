package evidence

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

// Line is one that a change adds, and that can run.
type Line struct {
	Number int `json:"n"`
	// Tests names a few of the passing tests that run it, and Count is how many there are.
	Tests []string `json:"tests,omitzero"`
	Count int      `json:"count,omitzero"`
}

// traceLines finds the passing tests that run each added line, in the sources that coverage is recorded for.
// Tests are left out, since a passing one never runs the lines that would fail it.
func (t *trial) traceLines(ctx context.Context, listed ext.TestReport) error {
	unrecorded, err := t.Tests.AnyUnrecorded(ctx, t.Space)
	t.result.Unrecorded = unrecorded
	t.result.Traceless = unrecorded || slices.ContainsFunc(listed.Tests, func(test ext.Test) bool {
		return test.Stale && test.Status != ext.TestFailed && !isSuite(test)
	})
	t.result.Lines = map[store.Name][]Line{}
	if err != nil || len(t.result.Faults) > 0 || t.result.Untestable {
		return err
	}
	var sources []string
	for _, file := range t.Files {
		if len(file.AddedAt) > 0 && !task.IsTestFile(file.Path) {
			sources = append(sources, t.inProject(file.Path))
		}
	}
	byFile, err := t.Tests.PassingByLine(ctx, t.Space, sources)
	for _, file := range t.Files {
		passing, known := byFile[t.inProject(file.Path)]
		if !known {
			continue
		}
		lines := []Line{}
		for _, number := range slices.Sorted(maps.Keys(passing)) {
			if tests := passing[number]; file.Adds(number) {
				lines = append(lines, Line{number, tests[:min(len(tests), shownNames)], len(tests)})
			}
		}
		t.result.Lines[store.Name(file.Path)] = lines
	}
	return err
}

// Of returns the evidence for the lines of one hunk.
func (r Result) Of(path string, span ext.LineSpan) (shown ext.HunkEvidence) {
	lines, known := r.Lines[store.Name(path)]
	first, _ := slices.BinarySearchFunc(lines, span.Start, func(line Line, number int) int { return line.Number - number })
	count := 0
	for _, line := range lines[first:] {
		if line.Number >= span.Start+span.Count {
			break
		}
		if line.Count == 0 {
			shown.Untested = append(shown.Untested, line.Number)
		}
		shown.Tests = append(shown.Tests, line.Tests...)
		count = max(count, line.Count)
	}
	// A test that has not run, or has left no trace, may be the one that runs a line.
	if !known || r.Traceless && len(shown.Untested) > 0 {
		return ext.HunkEvidence{}
	}
	shown.UntestedLines = new(len(shown.Untested))
	shown.Tests = slices.Compact(slices.Sorted(slices.Values(shown.Tests)))
	count = max(count, len(shown.Tests))
	shown.Tests = shown.Tests[:min(len(shown.Tests), shownNames)]
	var parts []string
	if count > 0 {
		parts = append(parts, "Tested by "+fewNames(shown.Tests, count))
	}
	if untested := len(shown.Untested); untested > 0 {
		parts = append(parts, prompt.Count(untested, "untested line"))
	}
	shown.Tested = strings.Join(parts, "; ")
	return shown
}

// fewNames names tests without their files.
func fewNames(ids []string, count int) string {
	var names []string
	for _, id := range ids {
		_, name, _ := strings.Cut(id, "::")
		names = append(names, cmp.Or(name, id))
	}
	if count > len(ids) {
		return strings.Join(names, ", ") + " and others"
	}
	return strings.Join(names, ", ")
}

func (r Result) untestedLines() (count int) {
	for _, lines := range r.Lines {
		for _, line := range lines {
			if line.Count == 0 && !r.Traceless {
				count++
			}
		}
	}
	return count
}
