package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
)

// Status lists what is uncommitted, as the user's own git sees it, within the paths if there are any. Submodules are left out.
func (r Repo) Status(ctx context.Context, paths ...string) ([]ext.ChangedFile, error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all", "--"}
	items, err := r.list(ctx, append(args, paths...)...)
	var files []ext.ChangedFile
	for _, item := range items {
		files = append(files, ext.ChangedFile{Code: item[:2], Path: item[3:]})
	}
	return files, err
}

// Everything is what committing all of a checkout would give.
type Everything struct {
	Head, Tree string
	// Skipped are the paths that no snapshot would hold either.
	Skipped []string
}

// Uncommitted adds all that has changed to a copy of the index.
func (r Repo) Uncommitted(ctx context.Context) (all Everything, err error) {
	if all.Head, err = r.Resolve(ctx, "HEAD"); err != nil {
		return all, err
	}
	status, err := r.Status(ctx)
	if err != nil {
		return all, err
	}
	var add, remove []string
	for _, changed := range status {
		if fit, skip := Inspect(r.Root, changed.Path); fit {
			add = append(add, changed.Path)
		} else if skip.Reason == "" {
			remove = append(remove, changed.Path)
		} else {
			all.Skipped = append(all.Skipped, strings.TrimSuffix(changed.Path, "/"))
		}
	}
	dir, err := r.tempDir()
	if err != nil {
		return all, err
	}
	defer os.RemoveAll(dir)
	if err := copyIndex(filepath.Join(r.GitDir, "index"), filepath.Join(dir, "index")); err != nil {
		return all, err
	}
	private := r.withIndex(filepath.Join(dir, "index"))
	if err := private.updateIndex(ctx, add, remove); err != nil {
		return all, err
	}
	all.Tree, err = private.writeTree(ctx)
	return all, err
}

// copyIndex keeps the file's time, by which git knows which entries it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	index, unreadable := os.ReadFile(from)
	if err := errors.Join(err, unreadable); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, index, info.Mode().Perm()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Unindexed lists the files that HEAD has and the index does not.
func (r Repo) Unindexed(ctx context.Context) ([]string, error) {
	if head, err := r.Resolve(ctx, "HEAD"); head == "" {
		return nil, err
	}
	return r.list(ctx, "diff-index", "--cached", "-z", "--name-only", "--diff-filter=D", "HEAD", "--")
}
