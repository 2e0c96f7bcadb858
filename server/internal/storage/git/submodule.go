package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Paths lists the entries' paths, sorted.
func (e Entries) Paths() []string { return slices.Sorted(maps.Keys(e)) }

// Filled is how far a worktree's submodules, and those within them, could be checked out.
type Filled struct {
	// Commits has that of each which is, and Missing says why each of the others is not. Both are by path.
	Commits map[string]string
	Missing map[string]error
	// Pointers are their files of LFS that are no more than that.
	Pointers []string
}

// FillSubmodules checks a worktree's submodules out from those in the user's checkout, so that no network is needed.
func (r Repo) FillSubmodules(ctx context.Context, origin string, submodules Entries) Filled {
	filled := Filled{Commits: map[string]string{}, Missing: map[string]error{}}
	r.fillSubmodules(ctx, origin, "", submodules, &filled)
	return filled
}

func (r Repo) fillSubmodules(ctx context.Context, origin, prefix string, submodules Entries, filled *Filled) {
	for _, path := range submodules.Paths() {
		theirs, sub := filepath.Join(origin, path), r.submodule(path)
		nested, err := r.fillSubmodule(ctx, theirs, path, submodules[path].ID)
		var pointers []string
		if err == nil {
			pointers, err = sub.FillPointers(ctx)
		}
		if err != nil {
			filled.Missing[prefix+path] = err
			continue
		}
		filled.Commits[prefix+path] = submodules[path].ID
		for _, file := range pointers {
			filled.Pointers = append(filled.Pointers, prefix+path+"/"+file)
		}
		sub.fillSubmodules(ctx, theirs, prefix+path+"/", nested, filled)
	}
}

func (r Repo) fillSubmodule(ctx context.Context, theirs, path, commit string) (nested Entries, err error) {
	sub := r.submodule(path)
	if resolved, err := filepath.EvalSymlinks(sub.Root); err != nil || resolved != sub.Root {
		return nil, fmt.Errorf("%s is no folder of the worktree", path)
	}
	if !exists(filepath.Join(sub.Root, ".git")) {
		_, _ = os.RemoveAll(sub.GitDir), os.MkdirAll(filepath.Dir(sub.GitDir), 0o700)
		clone := r.shared()
		clone.env = clone.env.Without("GIT_DIR", "GIT_WORK_TREE")
		_, err := clone.run(ctx, "", "clone", "--quiet", "--shared", "--no-checkout", "--separate-git-dir", sub.GitDir, "--", theirs, sub.Root)
		if err != nil {
			return nil, err
		}
	}
	// A shallow repository lends no objects, so a later commit has to be fetched.
	if exists(filepath.Join(sub.GitDir, "shallow")) && !sub.Has(ctx, commit) {
		if _, err := sub.run(ctx, "", "fetch", "--quiet", "--update-shallow", "--no-recurse-submodules", "--", theirs, commit); err != nil {
			return nil, err
		}
	}
	if _, err := sub.withoutMissingLFS().run(ctx, "", "checkout", "--quiet", "--detach", commit); err != nil {
		return nil, err
	}
	return sub.Submodules(ctx)
}

// Submodules returns those that the index has.
func (r Repo) Submodules(ctx context.Context) (Entries, error) {
	if !exists(filepath.Join(r.Root, ".gitmodules")) {
		return nil, nil
	}
	return r.Tracked(ctx, func(_ string, entry Entry) bool { return entry.Mode == Submodule })
}

// submodule keeps its git directory inside the worktree's own, and names it outright: git runs what a directory's
// configuration says, and an agent can write anywhere else.
func (r Repo) submodule(path string) Repo {
	r.Root, r.GitDir = filepath.Join(r.Root, path), filepath.Join(r.GitDir, "lanehand-modules", shortHash(path))
	return r.shared().with("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+r.Root)
}

// Submodule returns one of those that FillSubmodules has filled, with its HEAD and its index put back at their commit.
// So whatever has been done there, even committed, shows as uncommitted. It is false if the folder is gone.
func (r Repo) Submodule(ctx context.Context, filled map[string]string, path string) (Repo, bool, error) {
	var above string
	for _, other := range slices.Sorted(maps.Keys(filled)) {
		if other == path || strings.HasPrefix(path, other+"/") {
			r, above = r.submodule(strings.TrimPrefix(other, above)), other+"/"
		}
	}
	if resolved, _ := filepath.EvalSymlinks(r.Root); resolved != r.Root {
		return r, false, nil
	}
	r = r.withoutMissingLFS()
	_, err := r.run(ctx, "", "reset", "--quiet", "--no-refresh", filled[path])
	return r, true, err
}

// Committed reads files as a checkout of HEAD would write them.
func (r Repo) Committed(ctx context.Context, paths []string) (Files, error) {
	entries, err := r.TreeEntries(ctx, "HEAD", paths)
	if err != nil {
		return nil, err
	}
	return r.Smudge(ctx, entries)
}
