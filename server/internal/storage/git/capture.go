package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/realpath"
)

// Captured is all that a worktree of ours holds and that git does not ignore.
type Captured struct {
	Tree string
	// Skipped are the files that are too large or cannot be read, and Repositories the folders that are one of their own.
	Skipped      map[string]Skip
	Repositories []string
}

// Capture stages all that has changed and is not excluded. If it is given paths, nothing else has changed.
// The index takes that in only once the repository has its objects, so that the user's git never misses one.
func (r Repo) Capture(ctx context.Context, excluded, within []string) (captured Captured, err error) {
	r = r.ownIndex()
	// With optional locks, status keeps what it learns of the files' times, and the next one is quick.
	status, err := r.with("GIT_OPTIONAL_LOCKS=1").configured("core.ignoreCase=false").Status(ctx, within...)
	if err != nil {
		return captured, err
	}
	captured.Skipped = map[string]Skip{}
	var gone, present []string
	for _, changed := range status {
		path := strings.TrimSuffix(changed.Path, "/")
		switch exists, skip := Inspect(r.Root, path); {
		case changed.Code[1] == ' ', changed.Code == "??" && slices.Contains(excluded, changed.Path):
		case path != changed.Path:
			captured.Repositories = append(captured.Repositories, path)
		case skip.Reason != "":
			captured.Skipped[path] = skip
		case exists:
			present = append(present, path)
		default:
			gone = append(gone, path)
		}
	}
	respelt, err := r.respelt(ctx, present)
	if err != nil {
		return captured, err
	}
	captured.Tree, err = r.restage(ctx, func(next Repo) error { return next.updateIndex(ctx, present, append(gone, respelt...)) })
	return captured, err
}

// respelt returns the index's files that, on a disk which ignores letter case, have been renamed to one of these.
func (r Repo) respelt(ctx context.Context, paths []string) ([]string, error) {
	if !realpath.IgnoresCase(r.Root, paths) {
		return nil, nil
	}
	tracked, err := r.Tracked(ctx, nil)
	others := slices.DeleteFunc(tracked.Paths(), func(path string) bool { return slices.Contains(paths, path) })
	return slices.Collect(maps.Values(Respelt(others, paths))), err
}

// SetEntries changes entries of a worktree's index, and returns its tree.
func (r Repo) SetEntries(ctx context.Context, entries Entries) (string, error) {
	return r.ownIndex().restage(ctx, func(next Repo) error { return next.setEntries(ctx, entries) })
}

// restage edits a copy of a worktree's index, and returns the tree of that.
func (r Repo) restage(ctx context.Context, edit func(next Repo) error) (tree string, err error) {
	next := filepath.Join(r.GitDir, fmt.Sprint(nextIndex, os.Getpid()))
	defer os.Remove(next)
	// Git replaces an index whole, so a link is as good as a copy.
	if os.Link(r.indexFile(), next) != nil {
		if err := copyIndex(r.indexFile(), next); err != nil {
			return "", err
		}
	}
	staged := r.with("GIT_INDEX_FILE=" + next).configured("core.ignoreCase=false")
	if err := edit(staged); err != nil {
		return "", err
	}
	if tree, err = staged.writeTree(ctx); err != nil {
		return "", err
	}
	return tree, r.naming(ctx, tree, func() error { return os.Rename(next, r.indexFile()) })
}
