package evidence

import (
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/all"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// choice is the tests that a change calls for, and that have not passed on its code yet.
type choice struct {
	// near run first. far have never run, and lie elsewhere than the change.
	near, far []ext.Test
	due       map[string]bool
	// added are the tests that the change adds, whether or not they are due.
	added map[string]bool
}

func (s Subject) choose(tests []ext.Test, related map[string]coverage.Relation) choice {
	c := choice{due: map[string]bool{}, added: map[string]bool{}}
	changed := map[string]git.LineChanges{}
	for _, file := range s.Files {
		changed[s.inProject(file.Path)] = file
	}
	nearness := map[string]bool{}
	for _, test := range tests {
		lines, touched := changed[test.File]
		if lines.Adds(test.Line) {
			c.added[test.ID] = true
		}
		// Where the lines are not known, a test of a changed file that has never run is taken for new.
		isNew := c.added[test.ID] || touched && (test.Line == 0 || lines.AddedAt == nil && test.Status == ext.TestNotRun)
		stale := test.Stale || related[test.ID].Overtaken
		includes := func(choice task.Tests) bool { return choice.Includes(isNew, stale, related[test.ID].InFolders) }
		if !slices.ContainsFunc(s.Choices, includes) || !stale && related[test.ID].RanOnChange {
			continue
		}
		c.due[test.ID] = true
		near, known := nearness[test.File]
		if !known {
			near = isNear(test.File, changed)
			nearness[test.File] = near
		}
		if near || test.Status != ext.TestNotRun {
			c.near = append(c.near, test)
		} else {
			c.far = append(c.far, test)
		}
	}
	return c
}

// isNear guesses, with no recording to go by, that a test file is about a changed file beside it or named like it.
func isNear(testFile string, changed map[string]git.LineChanges) bool {
	for file := range changed {
		stem, _, _ := strings.Cut(path.Base(file), ".")
		if path.Dir(file) == path.Dir(testFile) || stem != "" && strings.Contains(path.Base(testFile), stem) {
			return true
		}
	}
	return false
}

// specsOf names tests to run. A file whose tests are all chosen is named whole, and so runs any that are not listed.
func specsOf(chosen, all []ext.Test) (specs []string) {
	if len(chosen) == len(all) {
		return nil
	}
	unchosen := map[string]int{}
	for _, test := range all {
		unchosen[test.File]++
	}
	for _, test := range chosen {
		unchosen[test.File]--
	}
	for _, test := range chosen {
		if unchosen[test.File] > 0 {
			specs = append(specs, test.ID)
		} else {
			specs = append(specs, wholeFile(test))
		}
	}
	return slices.Compact(specs)
}

// wholeFile names a test's file. That of a suite is a folder, which would name others too.
func wholeFile(test ext.Test) string {
	if isSuite(test) {
		return test.ID
	}
	return test.File
}

// isSuite reports whether a test stands for a whole command, of which no lines are recorded.
func isSuite(test ext.Test) bool {
	return !slices.Contains(all.Frameworks(), test.Framework)
}

// Weakened names the tests that a change deletes, skips or takes checks from.
func Weakened(files []git.LineChanges) []string {
	edits := make([]task.FileEdit, len(files))
	for i, file := range files {
		edits[i] = task.FileEdit{Path: file.Path, Removed: file.Removed, Added: file.Added}
	}
	return task.Weakened(edits)
}
