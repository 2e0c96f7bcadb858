package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// These are only for the repositories that a worker keeps, which hold nothing of anyone else's.

// Module returns the repository that stands in for the user's submodule at a path, which it makes if need be. Like
// theirs, it has its git directory within the top one, and worktrees are filled from it.
func (r Repo) Module(ctx context.Context, path, format string) (Repo, error) {
	if !IsPlainPath(path) {
		return r, fmt.Errorf("%q is no place for a submodule", path)
	}
	gitDir := filepath.Join(r.modulesDir(), shortHash(path))
	module := Visit(Place{Root: filepath.Join(r.Root, path), GitDir: gitDir, CommonDir: gitDir}, r.env)
	if exists(filepath.Join(module.Root, ".git")) {
		return module, nil
	}
	if err := errors.Join(os.MkdirAll(module.Root, 0o700), os.MkdirAll(r.modulesDir(), 0o700)); err != nil {
		return module, err
	}
	_, err := module.run(ctx, "", "init", "-q", "--template=", "--object-format="+format, "--separate-git-dir", gitDir)
	return module, err
}

func (p Place) modulesDir() string { return filepath.Join(p.CommonDir, "modules") }

// Modules returns all that Module has made.
func (r Repo) Modules() (modules []Repo) {
	folders, _ := os.ReadDir(r.modulesDir())
	for _, folder := range folders {
		gitDir := filepath.Join(r.modulesDir(), folder.Name())
		// Worktrees borrow their objects, which git cannot know.
		module := Visit(Place{Root: gitDir, GitDir: gitDir, CommonDir: gitDir}, r.env).configured("gc.pruneExpire=never")
		modules = append(modules, module.with("GIT_DIR="+gitDir))
	}
	return modules
}

// SetLineEnds has git store text with LF or as it is. It checks files out as they are stored either way, since the
// user may have another system.
func (r Repo) SetLineEnds(ctx context.Context, normalize bool) error {
	if normalize {
		return r.set(ctx, "core.autocrlf", "input")
	}
	return r.set(ctx, "core.autocrlf", "false")
}

// TolerateMissingLFS has a checkout leave a pointer for an object that cannot be had, where it would fail.
func (r Repo) TolerateMissingLFS(ctx context.Context) error {
	return r.set(ctx, "lfs.skipDownloadErrors", "true")
}

func (r Repo) set(ctx context.Context, name, value string) error {
	if now, err := r.optional(ctx, "config", "--local", name); err != nil || now == value {
		return err
	}
	_, err := r.run(ctx, "", "config", "--local", name, value)
	return err
}

// Collect has git pack the objects and drop those that nothing needs, if it finds that due. It also drops the objects
// of LFS that no pin needs, once they are so old.
func (r Repo) Collect(ctx context.Context, age time.Duration) error {
	_, err := r.shared().configured("gc.autoDetach=false").run(ctx, "", "gc", "--auto", "--quiet")
	return errors.Join(err, r.collectLarge(ctx, age))
}

func (r Repo) collectLarge(ctx context.Context, age time.Duration) error {
	// Not LargeStore, since the worker's own settings may have that shared with other repositories.
	store := filepath.Join(r.CommonDir, lfs, "objects")
	files, _ := fs.Glob(os.DirFS(store), "*/*/*")
	files = slices.DeleteFunc(files, func(file string) bool {
		info, err := os.Stat(filepath.Join(store, file))
		return err != nil || time.Since(info.ModTime()) < age
	})
	if len(files) == 0 {
		return nil
	}
	pinned, err1 := r.Pinned(ctx, "")
	needs, err2 := r.NeedsOf(ctx, pinned...)
	needed, err3 := r.PointedTo(ctx, needs.files)
	err := errors.Join(err1, err2, err3)
	for i := 0; i < len(files) && err == nil; i++ {
		path := filepath.Join(store, files[i])
		if _, isNeeded := slices.BinarySearch(needed, filepath.Base(path)); isNeeded {
			err = os.Chtimes(path, time.Time{}, time.Now()) // so it is not looked at again for a while
		} else {
			err = os.Remove(path)
		}
	}
	return err
}
