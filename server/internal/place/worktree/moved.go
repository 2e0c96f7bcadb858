package worktree

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lanehand/server/internal/storage/git"
)

// TakeOver brings along the worktrees that the repository had at an earlier place, and returns their old folder and
// their new one.
func (p *Pool) TakeOver(was git.Place, oldCheckout, newCheckout string) (from, to string, err error) {
	old := New(was)
	for _, name := range old.Names() {
		before, after := old.Tree(name, nil), p.Tree(name, nil)
		label := before.Label()
		gitDir := p.place.WorktreeDir(before.Root)
		if gitDir == "" {
			continue
		}
		if failed := errors.Join(os.MkdirAll(p.dir, 0o700), os.Rename(before.Root, after.Root)); failed != nil {
			err = errors.Join(err, failed)
			continue
		}
		err = errors.Join(err, git.Link(after.Root, gitDir))
		// Submodules and dependencies lead to the old place, and are provided again.
		for _, submodule := range slices.Sorted(maps.Keys(label.Submodules)) {
			if folder := filepath.Join(after.Root, submodule); git.Obstacle(after.Root, submodule) == "" {
				err = errors.Join(err, p.setAside(folder), os.MkdirAll(folder, 0o755))
			}
		}
		for folder := range label.Provided {
			label.Provided[folder] = "moved"
		}
		label.Shared, label.Submodules = nil, nil
		err = errors.Join(err, RemoveAll(before.layers()))
		label.Origin, label.Setup = moveInto(newCheckout, oldCheckout, label.Origin), ""
		err = errors.Join(err, after.relabel(label), os.Remove(before.labelFile()))
	}
	_ = os.Remove(old.dir) // only if it is empty
	return old.dir, p.dir, err
}

// LetGo is TakeOver for a copy of a repository: it forgets the original's worktrees, and gives back any that it took.
func (p *Pool) LetGo(original git.Place) (from, to string, err error) {
	theirs := New(original)
	for _, name := range theirs.Names() {
		root := theirs.Around(filepath.Join(theirs.dir, name)).Root
		if gitDir := p.place.WorktreeDir(root); gitDir != "" {
			err = errors.Join(err, os.RemoveAll(gitDir))
		}
	}
	return theirs.dir, p.dir, err
}
