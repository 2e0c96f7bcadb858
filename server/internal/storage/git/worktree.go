package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// These are for worktrees of our own, whose index and files we may move as we please.

// addTries is how often a worktree is begun. A `git gc` beside us prunes the entry of one that git has only just started on.
const addTries = 4

// AddWorktree makes an empty worktree, detached at a commit. Show fills it.
func (r Repo) AddWorktree(ctx context.Context, dir, commit string) error {
	adding := r.configured("worktree.useRelativePaths=false")
	return r.publishing(ctx, []string{commit}, func() (err error) {
		for range addTries {
			_, err = adding.run(ctx, "", "worktree", "add", "--force", "--force", "--detach", "--no-checkout", dir, commit)
			if err == nil {
				break
			}
		}
		return err
	})
}

// unlistedDir has the git directories of the worktrees that the repository does not know of.
func (p Place) unlistedDir() string { return filepath.Join(p.StateDir(), "rooms") }

// IsUnlisted reports whether this is such a worktree. No `git log --all` shows it, and no `git gc` reads its index,
// which may thus name objects that only we have.
func (p Place) IsUnlisted() bool { return filepath.Dir(p.GitDir) == p.unlistedDir() }

// Unlist has the repository forget a worktree, which goes on working.
func (p Place) Unlist(root string) error {
	listed, unlisted := p.WorktreeDir(root), filepath.Join(p.unlistedDir(), filepath.Base(root))
	if err := errors.Join(os.MkdirAll(p.unlistedDir(), 0o700), os.RemoveAll(unlisted), os.Rename(listed, unlisted)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(unlisted, "commondir"), []byte("../../..\n"), 0o644), Link(root, unlisted))
}

// naming runs an update after which a worktree's index or HEAD names an object.
func (r Repo) naming(ctx context.Context, id string, update func() error) error {
	if r.IsUnlisted() {
		return update()
	}
	return r.publishing(ctx, []string{id}, update)
}

// Show makes the index and the files those of the last tree. Whatever the index held that it lacks is removed.
// Given first the tree that they hold now, it looks only at the files that differ.
func (r Repo) Show(ctx context.Context, trees ...string) error {
	r = r.ownIndex().configured("checkout.workers=0", "submodule.recurse=false")
	return r.naming(ctx, trees[len(trees)-1], func() error {
		_, err := r.run(ctx, "", append([]string{"read-tree", "--reset", "-u"}, trees...)...)
		return err
	})
}

// Detach puts HEAD at a commit, and leaves the index and the files.
func (r Repo) Detach(ctx context.Context, commit string) error {
	return r.naming(ctx, commit, func() error {
		_, err := r.run(ctx, "", "update-ref", "--no-deref", "HEAD", commit)
		return err
	})
}

// ownIndex clears a lock that a killed git has left. One that is still in use goes away within the wait.
func (r Repo) ownIndex() Repo {
	if lock, err := r.LockIndex(); lock != nil || errors.Is(err, ErrIndexLocked) {
		_ = os.Remove(r.indexFile() + ".lock")
	}
	// The user's own settings could have it overlook a change.
	return r.withoutMissingLFS().configured("core.ignoreStat=false", "core.checkStat=default", "core.trustctime=true",
		"core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false")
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

// StartBranch puts HEAD on a new branch at the commit that it is at. A name that is taken gets a number.
func (r Repo) StartBranch(ctx context.Context, name, commit string) (branch string, err error) {
	branch = name
	for n := 2; ; n++ {
		if taken, _ := r.Resolve(ctx, "refs/heads/"+branch); taken == "" {
			break
		}
		branch = fmt.Sprintf("%s-%d", name, n)
	}
	if _, err := r.run(ctx, "", "update-ref", "refs/heads/"+branch, commit, ""); err != nil {
		return "", err
	}
	_, err = r.run(ctx, "", "symbolic-ref", "HEAD", "refs/heads/"+branch)
	return branch, err
}
