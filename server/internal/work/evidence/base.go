package evidence

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// baseTree is the worktree in which the code before a change is built and tested.
const baseTree = worktree.Scratch + "base"

// build checks that the changed code builds or loads. A fault that the base has too is not held against it.
func (t *trial) build(ctx context.Context) error {
	built, faults, err := t.Tests.Build(t.budget, t.Space, t.changed())
	if err != nil && t.budget.Err() == nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	t.result.Built = built && err == nil && len(faults) == 0
	if len(faults) > 0 && t.Base != "" {
		old := map[[2]string]int{}
		// If the base cannot be built at all, every fault stays the change's.
		_ = t.at(ctx, baseTree, t.Base, func(base Subject) error {
			_, before, err := t.Tests.Build(t.budget, base.Space, t.changed())
			for _, fault := range before {
				old[[2]string{fault.File, fault.Message}]++
			}
			return err
		})
		faults = slices.DeleteFunc(faults, func(fault ext.TestFailure) bool {
			key := [2]string{fault.File, fault.Message}
			old[key]--
			return old[key] >= 0
		})
		t.result.BrokenBefore = len(faults) == 0
	}
	t.result.Faults = faults[:min(len(faults), shownFailures)]
	return context.Cause(ctx)
}

// Fails reports whether one test fails at a commit. One that the commit does not have does not.
func (k *Keeper) Fails(ctx context.Context, subject Subject, commit, test string) (bool, error) {
	failing, err := (&trial{Keeper: k, Subject: subject, budget: ctx}).failingAt(ctx, commit, []ext.Test{{ID: test}})
	return failing[test], err
}

// failingAt says, for each of the tests that runs on the files of a commit or tree, whether it fails there.
// The tests of a file that does not build fail.
func (t *trial) failingAt(ctx context.Context, files string, tests []ext.Test) (failing map[string]bool, err error) {
	wanted, failing := map[string]bool{}, map[string]bool{}
	for _, test := range tests {
		wanted[test.ID] = true
	}
	return failing, t.at(ctx, baseTree, files, func(there Subject) error {
		listed, err := t.Tests.List(ctx, there.Space, ext.TestSelection{})
		chosen := slices.DeleteFunc(slices.Clone(listed.Tests), func(test ext.Test) bool {
			return !wanted[test.ID] && !wanted[test.File]
		})
		for _, test := range failuresIn(listed) {
			if test.Name == "" && !wanted[test.ID] {
				chosen = append(chosen, test)
			}
		}
		if err != nil || len(chosen) == 0 {
			return err
		}
		ran, err := t.runTests(ctx, there.Space, specsOf(chosen, listed.Tests))
		for _, test := range ran.Tests {
			failing[test.ID] = test.Status == ext.TestFailed
		}
		for _, test := range tests {
			if failing[test.File] {
				failing[test.ID] = true
			}
		}
		return err
	})
}

// tryWithout runs the change's new tests on the code as it was before. A test of a fix should fail there.
func (t *trial) tryWithout(ctx context.Context, added map[string]bool) {
	var tests []ext.Test
	inFile := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(added)) {
		file, _, _ := strings.Cut(id, "::")
		tests, inFile[file] = append(tests, ext.Test{ID: id, File: file}), true
	}
	var testCode []string
	for _, file := range t.Files {
		if task.IsTestFile(file.Path) || inFile[t.inProject(file.Path)] {
			testCode = append(testCode, file.Path)
		}
	}
	// A change of tests alone has no code before it.
	if len(tests) == 0 || len(testCode) == len(t.Files) || t.Base == "" || t.result.Fails() || t.budget.Err() != nil {
		return
	}
	repo := t.Space.Git()
	entries, err := repo.TreeEntries(ctx, t.Head, testCode)
	if err != nil {
		return
	}
	for _, path := range testCode {
		entries[path] = cmp.Or(entries[path], git.Entry{})
	}
	tree, err := repo.EditTree(ctx, t.Base, entries)
	if err != nil {
		return
	}
	failing, _ := t.failingAt(ctx, tree, tests)
	for _, test := range tests {
		if fails, known := failing[test.ID]; known && fails {
			t.result.FailWithout = append(t.result.FailWithout, test.ID)
		} else if known {
			t.result.PassWithout = append(t.result.PassWithout, test.ID)
		}
	}
}
