// Package evidence tests changes, and keeps each result under the trees that it ran on. Whatever says "passed" reads it here.
package evidence

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/tools/testrun"
)

// Keeper tests changes for a repository.
type Keeper struct {
	Store *store.Store
	Tests *testrun.Service
	// Traced, if set, is told the key of each result whose lines have come after it.
	Traced func(key string)
	// storing is held while a result is written, so that its summary is of what is stored.
	storing sync.Mutex
	// summaries has those of the results that have been asked for, by key.
	summaries sync.Map
	// broken has the ids of tests that have failed on some base even beside all those that share their process.
	broken sync.Map
}

// Subject is a change to test.
type Subject struct {
	// Space has the change in its files.
	Space workspace.Workspace
	// Session, if set, made the change. In manual mode it asks before tests run.
	Session *session.Session
	// The change lies between the commit Base and the commit or tree Head. Where there is no commit to build on,
	// Base is "" and Files has only names.
	Base, Head string
	Files      []git.LineChanges
	// Beside is the rest of the change. What of it is in submodules is tested with it.
	Beside []review.Beside
	// Blind says what Space lacks. A result that is taken there is incomplete.
	Blind string
	// InPlace says that Space is the user's checkout, which may hold other uncommitted work beside the change.
	InPlace bool
	// Choices are run together. NoBudget lets them take as long as they need.
	Choices  []task.Tests
	NoBudget bool
	// Earlier is the key of the result for an earlier version of the change, if there is one.
	Earlier string
	// committed is set once Base has been given the user's uncommitted work, and is what it was before.
	committed string
}

var results = store.Table[Result]("evidence")

// These keys stand for results that no tree decides, and that are not stored.
const (
	// NoTests is the key for a project that has neither tests nor a build to check.
	NoTests  = "no tests"
	noChange = "no change"
)

// Key names the result for a change between two commits or trees.
func Key(ctx context.Context, repo git.Repo, base, head string, beside []review.Beside) (string, error) {
	trees, err := repo.Trees(ctx, base, head)
	return strings.Join(trees, "..") + NestedKey(beside), err
}

// NestedKey is what changes in submodules add to a key.
func NestedKey(beside []review.Beside) (key string) {
	for _, change := range nested(beside) {
		key = "+" + store.BlobKey(fmt.Sprintf("%s %q %s %s", key, change.Path, change.After.Mode, store.BlobKey(change.After.Data)))
	}
	return key
}

func nested(beside []review.Beside) []review.Beside {
	beside = slices.DeleteFunc(slices.Clone(beside), func(change review.Beside) bool { return change.Outside != ext.OutsideNested })
	slices.SortFunc(beside, func(a, b review.Beside) int { return strings.Compare(a.Path, b.Path) })
	return beside
}

// withNested returns the files of a commit's change, and those that the subject changes in submodules.
func (s Subject) withNested(files []git.LineChanges) []git.LineChanges {
	for _, change := range nested(s.Beside) {
		files = append(slices.Clip(files), git.LinesOf(change.Path, change.Before, change.After))
	}
	return files
}

// Get returns a result, and false if there is none under that key.
func (k *Keeper) Get(key string) (Result, bool) {
	if key == NoTests || key == noChange {
		return Result{Key: key, Untestable: key == NoTests}, true
	}
	result, err := results.Get(k.Store, key)
	return result, err == nil
}

// Summary is Get for a result's state and text. After the first time it answers from memory.
func (k *Keeper) Summary(key string) (ext.Evidence, bool) {
	if known, ok := k.summaries.Load(key); ok {
		return known.(ext.Evidence), true
	}
	result, ok := k.Get(key)
	if ok {
		k.summaries.LoadOrStore(key, result.Summary())
	}
	return result.Summary(), ok
}

// Keep stores a result, under a key of its own if no tree gives it one.
func (k *Keeper) Keep(ctx context.Context, result Result) (Result, error) {
	result.Key = cmp.Or(result.Key, rand.Text())
	k.storing.Lock()
	defer k.storing.Unlock()
	return result, k.put(ctx, result)
}

func (k *Keeper) put(ctx context.Context, result Result) error {
	err := k.Store.Update(ctx, "evidence", func(tx *store.Tx) error { return results.Put(tx, result.Key, result) })
	if err == nil {
		k.summaries.Store(result.Key, result.Summary())
	}
	return err
}

// keptResults is how many results stay beyond those that are in use.
const keptResults = 200

// Prune removes old results, but for those whose keys are in use.
func (k *Keeper) Prune(tx *store.Tx, used map[string]bool) error {
	all, err := results.All(tx)
	for _, result := range all[:max(0, len(all)-keptResults)] {
		if !used[result.Key] {
			err = errors.Join(err, results.Delete(tx, result.Key))
			k.summaries.Delete(result.Key)
		}
	}
	return err
}

// Test tests a change where it is. With no choice of tests, the result has no key.
func (k *Keeper) Test(ctx context.Context, subject Subject) (Result, error) {
	if !slices.ContainsFunc(subject.Choices, task.Tests.Any) {
		return Result{}, nil
	}
	if subject.Files = subject.withNested(subject.Files); len(subject.Files) == 0 {
		return Result{Key: noChange}, nil
	}
	listed, err := k.Tests.List(ctx, subject.Space, ext.TestSelection{})
	if err != nil {
		return Result{}, err
	}
	if k.untestable(subject, listed) {
		return Result{Key: NoTests, Untestable: true}, nil
	}
	t := &trial{Keeper: k, Subject: subject}
	if subject.Base != "" {
		if err := t.locate(ctx); err != nil {
			return Result{}, err
		}
		if known, ok := k.Get(t.result.Key); ok && subject.isSettledBy(known) {
			return known, nil
		}
	}
	if err := t.run(ctx, listed); err != nil {
		return Result{}, err
	}
	t.result.Problem = cmp.Or(t.result.Problem, subject.Blind)
	result, err := k.Keep(ctx, t.result)
	if err == nil {
		t.traceLater(ctx)
	}
	return result, err
}

// TestCommit is Test for a change that is in no files yet. It gets the named worktree, unless its result is known.
// Space is the checkout that it is meant for.
func (k *Keeper) TestCommit(ctx context.Context, name string, subject Subject) (result Result, err error) {
	if known, ok := k.Known(ctx, subject); ok && subject.isSettledBy(known) {
		return known, nil
	}
	if subject.Files, err = subject.Space.Git().Lines(ctx, subject.Base, subject.Head); err != nil {
		return result, err
	}
	// A project that had no tests, and has got none since, is not held up by a worktree.
	addsTests := slices.ContainsFunc(subject.Files, func(file git.LineChanges) bool { return task.IsTestFile(file.Path) })
	if subject.Earlier == NoTests && !addsTests {
		if listed, err := k.Tests.List(ctx, subject.Space, ext.TestSelection{}); err == nil && k.untestable(subject, listed) {
			return Result{Key: NoTests, Untestable: true}, nil
		}
	}
	subject.InPlace = false
	err = subject.at(ctx, name, subject.Head, func(there Subject) (err error) {
		result, err = k.Test(ctx, there)
		return err
	})
	return result, err
}

// Known returns the result that is stored for a subject's commits, whatever that says.
func (k *Keeper) Known(ctx context.Context, subject Subject) (Result, bool) {
	if subject.Base == "" {
		return Result{}, false
	}
	key, _ := Key(ctx, subject.Space.Git(), subject.Base, subject.Head, subject.Beside)
	return k.Get(key)
}

// isSettledBy is false for a result whose lines have not come, if the user asks for the tests whatever they take.
func (s Subject) isSettledBy(known Result) bool {
	return known.settles(s.Choices) && (!known.Unrecorded || !s.NoBudget)
}

func (k *Keeper) untestable(subject Subject, listed ext.TestReport) bool {
	return len(listed.Tests) == 0 && problemIn(listed) == "" && !k.Tests.BuildApplies(subject.Space, subject.changed())
}

// changed lists the change's files from the project's folder, as tests name them.
func (s Subject) changed() (paths []string) {
	for _, file := range s.Files {
		paths = append(paths, s.inProject(file.Path))
	}
	return paths
}

func (s Subject) inProject(path string) string {
	below, _ := filepath.Rel(s.Space.Settings.ProjectDir, filepath.Join(s.Space.Root, path))
	return filepath.ToSlash(below)
}

// at runs work with the subject in the named worktree, which has the files of a commit or tree.
func (s Subject) at(ctx context.Context, name, files string, work func(Subject) error) error {
	want := worktree.Contents{Base: cmp.Or(s.committed, s.Base, files), Head: files, Disposable: true, Private: s.committed != ""}
	if name != baseTree {
		want.Beside = nested(s.Beside)
	}
	return s.Space.Visit(ctx, name, want, func(tree *workspace.Worktree) error {
		s.Space = tree.Workspace
		return work(s)
	})
}
