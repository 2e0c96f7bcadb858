package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Paths lists the entries' paths, sorted.
func (e Entries) Paths() []string { return slices.Sorted(maps.Keys(e)) }

// FillSubmodules checks a worktree's submodules out from those in the user's checkout, so that no network is needed.
// It returns a note for each that it could not.
func (r Repo) FillSubmodules(ctx context.Context, origin string, submodules Entries) (notes []string) {
	for _, path := range submodules.Paths() {
		theirs := filepath.Join(origin, path)
		nested, err := r.fillSubmodule(ctx, theirs, path, submodules[path].ID)
		if err != nil {
			notes = append(notes, fmt.Sprintf("The submodule %s is not checked out as it should be; run `git submodule update --init --recursive` in your checkout (%v).", path, err))
			continue
		}
		notes = append(notes, r.submodule(path).FillSubmodules(ctx, theirs, nested)...)
	}
	return notes
}

func (r Repo) fillSubmodule(ctx context.Context, theirs, path, commit string) (nested Entries, err error) {
	sub := r.submodule(path)
	if resolved, err := filepath.EvalSymlinks(sub.Root); err != nil || resolved != sub.Root {
		return nil, fmt.Errorf("%s is no folder of the worktree", path)
	}
	if _, missing := os.Stat(filepath.Join(sub.Root, ".git")); missing != nil {
		_, _ = os.RemoveAll(sub.GitDir), os.MkdirAll(filepath.Dir(sub.GitDir), 0o700)
		clone := r
		clone.env = r.env.Without("GIT_DIR", "GIT_WORK_TREE")
		if _, err := clone.run(ctx, "", "clone", "--quiet", "--shared", "--no-checkout", "--separate-git-dir", sub.GitDir, "--", theirs, sub.Root); err != nil {
			return nil, err
		}
	}
	if _, err := sub.withoutMissingLFS().run(ctx, "", "checkout", "--quiet", "--detach", commit); err != nil {
		return nil, err
	}
	return sub.Tracked(ctx, func(_ string, entry Entry) bool { return entry.Mode == Submodule })
}

// submodule keeps its git directory inside the worktree's own, and names it outright: git runs what a directory's
// configuration says, and an agent can write anywhere else.
func (r Repo) submodule(path string) Repo {
	r.Root, r.GitDir = filepath.Join(r.Root, path), filepath.Join(r.GitDir, "lanehand-modules", shortHash(path))
	return r.with("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+r.Root)
}

// EditedSubmodules returns those of a worktree's submodules that hold uncommitted changes.
func (r Repo) EditedSubmodules(ctx context.Context, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		status, _ := r.submodule(path).Status(ctx)
		return len(status) == 0
	})
}
