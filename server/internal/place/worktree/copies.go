package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
)

// copyFiles gives the worktree the user's files that the copy list names and, for hooks, their ignored ones.
// It leaves a tracked file as the commit has it, and removes the copies of files that are no longer wanted.
func (t *Tree) copyFiles(ctx context.Context, repo git.Repo, root *os.Root, label *Label, want Contents, loaded settings.Loaded) error {
	project, _ := filepath.Rel(t.Root, loaded.ProjectDir)
	paths, err := listed(label.Origin, filepath.ToSlash(project), loaded.Worktree.Copy)
	if err != nil {
		return fmt.Errorf("cannot copy the files under [worktree] copy: %w", err)
	}
	var large []string
	if want.WithIgnored {
		ignored, err := t.usersIgnored(ctx, *label)
		if err != nil {
			return err
		}
		paths, large = slices.AppendSeq(paths, maps.Keys(ignored.Changed)), slices.Collect(maps.Keys(ignored.LeftOut))
	}
	tracked, err := repo.IndexEntries(ctx, slices.Concat(paths, large, label.Copied))
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, name := range slices.Concat(paths, large) {
		wanted[name] = tracked[name].ID == ""
	}
	for _, name := range label.Copied {
		if !wanted[name] && tracked[name].ID == "" && label.Disposable {
			_ = root.Remove(name) // a hook may have done so
		}
	}
	label.Copied = slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool { return !wanted[name] })
	for _, name := range label.Copied {
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if slices.Contains(large, name) {
			err = link(root, name, filepath.Join(label.Origin, name))
		} else {
			err = mirror{t.Root, label.Origin}.entry(root, name, name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("cannot copy %s into the worktree: %w", ext.PathText(name), err)
		}
	}
	return nil
}

// listed returns the files that match globs from a project's folder, or are in a folder that does.
func listed(origin, project string, patterns []string) (paths []string, err error) {
	take := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			paths = append(paths, name)
		}
		return nil
	}
	for _, pattern := range patterns {
		err := doublestar.GlobWalk(os.DirFS(filepath.Join(origin, project)), pattern, func(name string, _ fs.DirEntry) error {
			return fs.WalkDir(os.DirFS(origin), path.Join(project, name), take)
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (t *Tree) usersIgnored(ctx context.Context, label Label) (snapshot.Found, error) {
	place, err := t.pool.place.Locate(ctx, label.Origin, t.env)
	if err != nil {
		return snapshot.Found{}, err
	}
	ignored, err := git.Open(place, t.env).Ignored(ctx)
	if err != nil {
		return snapshot.Found{}, err
	}
	for folder := range label.Provided {
		delete(ignored, filepath.ToSlash(folder))
	}
	return snapshot.Find(ctx, &checkout.Checkout{Root: place.Root, Git: place}, snapshot.Search{Ignored: ignored, Output: true})
}
