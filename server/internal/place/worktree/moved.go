package worktree

import (
	"errors"
	"os"
	"path/filepath"

	"lanehand/server/internal/storage/git"
)

// TakeOver brings along the worktrees that the repository had at an earlier place, and returns their old and new folder.
// A copy of a repository leaves them to the original.
func (p *Pool) TakeOver(was git.Place, oldCheckout, newCheckout string) (from, to string, err error) {
	old := New(was)
	for _, name := range old.Names() {
		before, after := old.Tree(name), p.Tree(name)
		label := before.Label()
		moved, failed := p.place.Reclaim(before.Root, after.Root)
		if err = errors.Join(err, failed); !moved {
			continue
		}
		// Submodules and dependencies lead to the old place, and are provided again.
		for _, submodule := range label.Submodules {
			if folder := filepath.Join(after.Root, submodule); git.Obstacle(after.Root, submodule) == "" {
				err = errors.Join(err, p.setAside(folder), os.MkdirAll(folder, 0o755))
			}
		}
		for folder := range label.Provided {
			label.Provided[folder] = "moved"
		}
		label.Origin, label.Setup = moveInto(newCheckout, oldCheckout, label.Origin), ""
		err = errors.Join(err, after.relabel(label), os.Remove(before.labelFile()))
	}
	_ = os.Remove(old.dir) // only if it is empty
	return old.dir, p.dir, err
}
