package evidence

import (
	"slices"
	"strings"
	"testing"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

func TestEachRegimenChoosesItsTests(t *testing.T) {
	tests := []ext.Test{
		{ID: "new", File: "a/a_test.go", Line: 9, Status: ext.TestNotRun, Stale: true},
		{ID: "runs", File: "tests/t.go", Line: 3, Status: ext.TestPassed},
		{ID: "ranAlready", File: "tests/t.go", Line: 6, Status: ext.TestPassed},
		{ID: "runsStale", File: "tests/t.go", Line: 9, Status: ext.TestPassed, Stale: true},
		{ID: "otherStale", File: "a/a_test.go", Line: 3, Status: ext.TestPassed, Stale: true},
		{ID: "other", File: "b/b_test.go", Line: 20, Status: ext.TestPassed},
		{ID: "unrecorded", File: "b/b_test.go", Line: 30, Status: ext.TestNotRun, Stale: true},
	}
	related := map[string]coverage.Relation{
		"new": {InFolders: true}, "runs": {InFolders: true}, "runsStale": {InFolders: true}, "unrecorded": {InFolders: true},
		"ranAlready": {InFolders: true, RanOnChange: true},
	}
	subject := Subject{Files: []git.LineChanges{{Path: "project/a/a_test.go", AddedAt: []int{9}}}}
	subject.Space.Root, subject.Space.Settings.ProjectDir = "/repo", "/repo/project"
	const stale = "new runsStale otherStale / unrecorded"
	for name, want := range map[string][2]string{
		"none":      {"/", "/"},
		"minimal":   {"new /", "/"},
		"balanced":  {"new /", "new runsStale / unrecorded"},
		"thorough":  {stale, stale},
		"obsessive": {"new runs runsStale / unrecorded", "new runs runsStale otherStale other / unrecorded"},
	} {
		regimen := task.RegimenNamed(name, task.Regimen{})
		for i, choice := range []task.Tests{regimen.End, regimen.Review} {
			subject.Choices = []task.Tests{choice}
			chosen := subject.choose(tests, related)
			var ids []string
			for _, test := range slices.Concat(chosen.near, []ext.Test{{ID: "/"}}, chosen.far) {
				ids = append(ids, test.ID)
			}
			if got := strings.Join(ids, " "); got != want[i] {
				t.Errorf("%s, %s: got %q, want %q", name, choice, got, want[i])
			}
		}
	}
}
