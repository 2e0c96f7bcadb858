package evidence

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

func TestEachRegimenChoosesItsTests(t *testing.T) {
	listed := ext.TestReport{Root: "/repo/project", Tests: []ext.Test{
		{ID: "new", File: "a/a_test.go", Line: 9, Status: ext.TestPassed},
		{ID: "near", File: "a/a_test.go", Line: 3, Status: ext.TestPassed},
		{ID: "nearStale", File: "a/deep/d_test.go", Line: 9, Stale: true},
		{ID: "farStale", File: "b/b_test.go", Line: 9, Stale: true},
		{ID: "far", File: "b/b_test.go", Line: 20, Status: ext.TestPassed},
	}}
	files := []git.LineChanges{{Path: "project/a/a_test.go", AddedAt: map[int]bool{9: true}}}
	for name, want := range map[string][2]string{
		"none":      {"", ""},
		"minimal":   {"new", ""},
		"balanced":  {"new", "new nearStale"},
		"thorough":  {"new nearStale farStale", "new nearStale farStale"},
		"obsessive": {"new near nearStale", "new near nearStale farStale far"},
	} {
		regimen := task.RegimenNamed(name, task.Regimen{})
		for i, choice := range []task.Tests{regimen.End, regimen.Review} {
			specs, _ := check{Root: "/repo", Files: files, Choices: []task.Tests{choice}}.choose(listed)
			if got := strings.Join(specs, " "); got != want[i] {
				t.Errorf("%s, %s: got %q, want %q", name, choice, got, want[i])
			}
		}
	}
}
