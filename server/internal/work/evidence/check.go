package evidence

import (
	"path"
	"path/filepath"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// check chooses the tests for a change in the checkout Root.
type check struct {
	Root  string
	Files []git.LineChanges
	// Choices are run together.
	Choices []task.Tests
}

// choose returns the ids to run, and which tests the change adds.
func (c check) choose(listed ext.TestReport) (specs []string, added map[string]bool) {
	changed, folders, added := map[string]git.LineChanges{}, map[string]bool{}, map[string]bool{}
	for _, file := range c.Files {
		changed[file.Path] = file
		folders[path.Dir(file.Path)] = true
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
			specs = append(specs, test.ID)
			added[test.ID] = lines.AddedAt[test.Line]
		}
	}
	return specs, added
}

// Weakened names the tests that a change deletes, skips or takes checks from.
func Weakened(files []git.LineChanges) []string {
	edits := make([]task.FileEdit, len(files))
	for i, file := range files {
		edits[i] = task.FileEdit{Path: file.Path, Removed: file.Removed, Added: file.Added}
	}
	return task.Weakened(edits)
}
