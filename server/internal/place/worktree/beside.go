package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// No commit holds what is done to ignored files, in submodules, or in a repository that is made within the worktree.

// beside returns a task's changes there. It adds to what is captured the files that it has to skip.
func (t *Tree) beside(ctx context.Context, repo git.Repo, label Label, captured git.Captured, ignored map[string]bool) ([]review.Beside, error) {
	all, ignoredThere, err := t.inSubmodules(ctx, repo, label, captured)
	if err != nil {
		return nil, err
	}
	maps.Copy(ignored, ignoredThere)
	for _, folder := range captured.Repositories {
		ignored[folder] = true
	}
	for folder := range label.Provided {
		delete(ignored, filepath.ToSlash(folder))
	}
	found, err := snapshot.Find(ctx, t.files(repo), snapshot.Search{Ignored: ignored})
	if err != nil {
		return nil, err
	}
	for path, left := range found.LeftOut {
		if left.Changed >= label.Began {
			captured.Skipped[path] = git.Skip{Reason: left.Why}
		}
	}
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(found.Changed)), func(path string) bool { return found.Changed[path] < label.Began })
	// A file that the task has told git to forget shows as deleted, and must not come back beside that.
	tracked, err := repo.TreeEntries(ctx, label.Base, paths)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		change := review.Beside{Path: path, Outside: ext.OutsideIgnored, Before: t.asCopied(repo, label, path)}
		if slices.ContainsFunc(captured.Repositories, func(folder string) bool { return strings.HasPrefix(path, folder+"/") }) {
			change.Outside = ext.OutsideNested
		}
		if change.After, err = t.files(repo).Read(path); err != nil {
			captured.Skipped[path] = git.Skip{Reason: git.Unreadable(err)}
		} else if change.After != change.Before && tracked[path].ID == "" {
			all = append(all, change)
		}
	}
	return all, nil
}

// asCopied returns a file as the worktree got it from the user's checkout, if it did and that still has it so.
func (t *Tree) asCopied(repo git.Repo, label Label, path string) (content review.Content) {
	changed, _ := snapshot.ChangedAt(filepath.Join(label.Origin, path))
	if slices.Contains(label.Copied, path) && changed < label.Began {
		origin := &checkout.Checkout{Root: label.Origin, Modes: t.files(repo).Modes}
		content, _ = origin.Read(path)
	}
	return content
}

// inSubmodules returns what differs from their commits, and what they ignore.
func (t *Tree) inSubmodules(ctx context.Context, repo git.Repo, label Label, captured git.Captured) (all []review.Beside, ignored map[string]bool, err error) {
	ignored = map[string]bool{}
	for _, folder := range slices.Sorted(maps.Keys(label.Submodules)) {
		sub, there, err := repo.Submodule(ctx, label.Submodules, folder)
		if err != nil {
			return nil, nil, err
		}
		if !there {
			continue
		}
		changes, skipped, err1 := t.files(repo).UncommittedIn(ctx, sub, folder)
		own, err2 := sub.Ignored(ctx)
		if err := errors.Join(err1, err2); err != nil {
			return nil, nil, err
		}
		all = append(all, changes...)
		maps.Copy(captured.Skipped, skipped)
		for path := range own {
			ignored[folder+"/"+path] = true
		}
	}
	return all, ignored, nil
}

// lay makes changes that were sealed earlier, in a worktree that has been made ready.
func (t *Tree) lay(repo git.Repo, beside []review.Beside) error {
	files := t.files(repo)
	for _, change := range beside {
		if err := replace(files, change.Path, change.After); err != nil {
			return fmt.Errorf("cannot give the worktree its %s: %w", ext.PathText(change.Path), err)
		}
	}
	return nil
}

func replace(files *checkout.Checkout, path string, content review.Content) error {
	now, err := files.Read(path)
	if err != nil || now == content {
		return err
	}
	return files.Write(path, now, content)
}

// noteStored records changes that are kept elsewhere.
func (l *Label) noteStored(beside []review.Beside) {
	l.Beside, l.Outputs = map[string]string{}, nil
	for _, change := range beside {
		l.Beside[change.Path] = store.BlobKey(change.After.Data)
		if change.Outside == ext.OutsideIgnored || change.Before.Mode == review.Absent {
			l.Outputs = append(l.Outputs, change.Path)
		}
	}
}
