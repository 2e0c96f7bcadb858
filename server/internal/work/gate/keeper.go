package gate

import (
	"context"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// The worktrees in which other commits are tested. No queue can have these names.
const (
	landingTree = "_landing"
	baseTree    = "_base"
)

// Keeper tests changes for a repository.
type Keeper struct {
	Place     git.Place
	Tests     Runner
	Worktrees *worktree.Pool
	// Provide makes a worktree ready to use, for the caller in ctx, whose folder is in it.
	Provide func(ctx context.Context, tree *worktree.Tree) (notes []string, err error)
}

// Change is work in the checkout Root, which the caller's folder is in. Origin is the user's checkout.
type Change struct {
	Root, Origin string
	Files        []git.LineChanges
	// Without returns a commit of the checkout without the change. It is nil where there can be none.
	Without func(context.Context) (string, error)
}

// Test runs the chosen tests where the change is.
func (k *Keeper) Test(ctx context.Context, change Change, choices ...task.Tests) (Report, error) {
	check := Check{Root: change.Root, Files: change.Files, Choices: choices}
	if change.Without != nil {
		check.AtBase = func(ctx context.Context, work func(context.Context) error) error {
			base, err := change.Without(ctx)
			if err != nil {
				return err
			}
			return k.Visit(ctx, baseTree, change, base, func(ctx context.Context, _ string) error { return work(ctx) })
		}
	}
	return Run(ctx, k.Tests, check)
}

// TestCommit runs the chosen tests on a commit that is about to land on parent. The caller's folder is in the checkout origin.
func (k *Keeper) TestCommit(ctx context.Context, origin, parent, commit string, choice task.Tests) (report Report, err error) {
	if !choice.Any() {
		return report, nil
	}
	change := Change{Root: origin, Origin: origin}
	if change.Files, err = git.Open(k.Place, ext.CallerOf(ctx).Env).Lines(ctx, parent, commit); err != nil {
		return report, err
	}
	if parent != "" {
		change.Without = func(context.Context) (string, error) { return parent, nil }
	}
	err = k.Visit(ctx, landingTree, change, commit, func(ctx context.Context, root string) (err error) {
		change.Root = root
		report, err = k.Test(ctx, change, choice)
		return err
	})
	return report, err
}

// Visit runs work in the named worktree, moved to a commit, with the caller in the same folder of it as of the change's.
func (k *Keeper) Visit(ctx context.Context, name string, from Change, commit string, work func(ctx context.Context, root string) error) error {
	tree := k.Worktrees.Tree(name)
	release, err := tree.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	if _, err := tree.Move(ctx, worktree.Contents{Origin: from.Origin, Base: commit, Head: commit}); err != nil {
		return err
	}
	caller := ext.CallerOf(ctx)
	folder, inside := strings.CutPrefix(caller.Dir, from.Root)
	if caller.Dir, caller.Env = tree.Root, tree.Environment(caller.Env, from.Root); inside {
		caller.Dir = tree.Folder(folder)
	}
	ctx = ext.WithCaller(ctx, caller)
	if _, err := k.Provide(ctx, tree); err != nil {
		return err
	}
	return work(ctx, tree.Root)
}

// Fails reports whether one test fails at a commit. One that the commit does not have does not.
func (k *Keeper) Fails(ctx context.Context, origin, commit, test string) (failed bool, err error) {
	err = k.Visit(ctx, baseTree, Change{Root: origin, Origin: origin}, commit, func(ctx context.Context, _ string) error {
		report := Report{Failed: []ext.Test{{ID: test}}}
		err := report.excuse(ctx, k.Tests)
		failed = len(report.Before) > 0
		return err
	})
	return failed, err
}
