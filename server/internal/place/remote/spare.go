package remote

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/git"
)

// A station is spare while the user's daemon has all of its work. It then has a mark, which each link renews.

// spareFor is how long one is kept after that. Its repository may have been moved or deleted, of which no word comes.
const spareFor = 30 * 24 * time.Hour

func spareMark(root string) string { return filepath.Join(root, ".git", "lanehand-spare") }

// MarkSpare says that a station is spare.
func MarkSpare(root string) error { return os.WriteFile(spareMark(root), nil, 0o600) }

// UnmarkSpare says that it is not.
func UnmarkSpare(root string) error {
	if err := os.Remove(spareMark(root)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// DropSpare removes the stations beside one that have long been spare, with their worktrees.
func DropSpare(ctx context.Context, root string) (err error) {
	stations, _ := os.ReadDir(filepath.Dir(root))
	for _, station := range stations {
		other := filepath.Join(filepath.Dir(root), station.Name())
		if mark, held := os.Stat(spareMark(other)); held != nil || other == root || time.Since(mark.ModTime()) < spareFor {
			continue
		}
		err = errors.Join(err, drop(ctx, other))
	}
	return err
}

// drop keeps what the worktrees hold that was never handed back, and the station too if that is in its commits.
func drop(ctx context.Context, root string) error {
	gitDir := filepath.Join(root, ".git")
	place := git.Place{Root: root, GitDir: gitDir, CommonDir: gitDir}
	worktrees := worktree.New(place)
	for _, name := range worktrees.Names() {
		if _, err := worktrees.Tree(name, nil).Remove(ctx); err != nil {
			return errors.Join(err, UnmarkSpare(root))
		}
	}
	if kept, err := git.Visit(place, nil).Pins(ctx, worktree.KeptPins); err != nil || len(kept) > 0 {
		return errors.Join(err, UnmarkSpare(root))
	}
	_ = os.Remove(checkout.DataFolder(place, "worktrees")) // it is empty now
	return worktree.RemoveAll(root)
}
