package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// These are for worktrees of our own, whose index and files we may move as we please.

// AddWorktree makes an empty worktree, detached at a commit. Show fills it.
func (r Repo) AddWorktree(ctx context.Context, dir, commit string) error {
	_, err := r.run(ctx, "", "worktree", "add", "--force", "--force", "--detach", "--no-checkout", dir, commit)
	return err
}

// RemoveWorktree deletes a worktree with all that is in it.
func (r Repo) RemoveWorktree(ctx context.Context, dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // or what is in a read-only folder would stay
		}
		return nil
	})
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	// It fails only for a worktree that git has forgotten already.
	_, _ = r.run(ctx, "", "worktree", "remove", "--force", "--force", dir)
	return nil
}

// Show makes the index and the files those of the last tree. Whatever the index held that it lacks is removed.
// Given first the tree that they hold now, it looks only at the files that differ.
func (r Repo) Show(ctx context.Context, trees ...string) error {
	_, err := r.ownIndex().configured("checkout.workers=0", "core.sparseCheckout=false", "submodule.recurse=false").
		run(ctx, "", append([]string{"read-tree", "--reset", "-u"}, trees...)...)
	return err
}

// Detach puts HEAD at a commit, and leaves the index and the files.
func (r Repo) Detach(ctx context.Context, commit string) error {
	_, err := r.run(ctx, "", "update-ref", "--no-deref", "HEAD", commit)
	return err
}

// Capture stages all that is neither ignored nor excluded, and returns the tree. What no snapshot could hold is left out, with the reason.
func (r Repo) Capture(ctx context.Context, excluded []string) (tree string, skipped map[string]Skip, err error) {
	r, skipped = r.ownIndex(), map[string]Skip{}
	// With optional locks, status keeps what it learns of the files' times, and the next one is quick.
	status, err := r.with("GIT_OPTIONAL_LOCKS=1").Status(ctx)
	if err != nil {
		return "", nil, err
	}
	var gone, present []string
	for _, changed := range status {
		path := strings.TrimSuffix(changed.Path, "/")
		switch exists, skip := Inspect(r.Root, path); {
		case changed.Code[1] == ' ', changed.Code == "??" && slices.Contains(excluded, changed.Path):
		case skip.Reason != "":
			skipped[path] = skip
		case exists:
			present = append(present, path)
		default:
			gone = append(gone, path)
		}
	}
	if len(gone) > 0 {
		_, err = r.run(ctx, nulList(gone), "update-index", "--force-remove", "-z", "--stdin")
	}
	if len(present) > 0 && err == nil {
		_, err = r.run(ctx, nulList(present), "-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	if err != nil {
		return "", nil, err
	}
	tree, err = r.line(ctx, "", "write-tree")
	return tree, skipped, err
}

// ownIndex clears a lock that a killed git has left. One that is still in use goes away within the wait.
func (r Repo) ownIndex() Repo {
	if lock, err := r.LockIndex(); lock != nil || errors.Is(err, ErrIndexLocked) {
		_ = os.Remove(r.indexFile() + ".lock")
	}
	return r.withoutMissingLFS()
}

// Tracked returns what the index holds, or of that what keep, if given, wants.
func (r Repo) Tracked(ctx context.Context, keep func(path string, entry Entry) bool) (Entries, error) {
	items, err := r.list(ctx, "ls-files", "--stage", "-z")
	tracked := Entries{}
	for _, item := range items {
		head, path, _ := strings.Cut(item, "\t")
		mode, rest, _ := strings.Cut(head, " ")
		id, _, _ := strings.Cut(rest, " ")
		if found := entry(mode, id); keep == nil || keep(path, found) {
			tracked[path] = found
		}
	}
	return tracked, err
}

// HasLFS reports whether git-lfs is installed.
func (r Repo) HasLFS() bool {
	_, err := r.env.LookPath("git-lfs", "")
	return err == nil
}

// withoutMissingLFS leaves files as pointers where git is set to use a git-lfs that is not there, and would fail.
func (r Repo) withoutMissingLFS() Repo {
	if !r.HasLFS() {
		r.options = slices.Concat(r.options, []string{
			"-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false",
		})
	}
	return r
}
