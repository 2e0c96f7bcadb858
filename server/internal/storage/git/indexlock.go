package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrIndexLocked reports that another git process holds the user's index.
var ErrIndexLocked = errors.New("another git process is using the index; " +
	"if none is running, remove index.lock from the git directory")

// IndexLock is git's own lock on a checkout's index. While we hold it, no git command commits, stages or switches there.
type IndexLock struct{ repo Repo }

// ourMark is in each index.lock of ours, so that one left by a crash can be told from git's.
const ourMark = "Lanehand is changing this checkout. If it has crashed, any lanehand command removes this file.\n"

func (r Repo) indexFile() string { return filepath.Join(r.GitDir, "index") }

// LockIndex waits a moment for the lock, since editors take it for short spells.
func (r Repo) LockIndex() (*IndexLock, error) {
	for range 100 {
		err := r.createMarked(r.indexFile() + ".lock")
		if err == nil {
			return &IndexLock{r}, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil, ErrIndexLocked
}

// createMarked has the lock appear with the mark in it. Were it written afterwards, a crash in between would leave an
// empty lock that passes for git's, and nobody could commit.
func (r Repo) createMarked(lock string) error {
	draft := filepath.Join(r.GitDir, nextIndex+rand.Text())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(ourMark), 0o666); err != nil {
		return err
	}
	if err := os.Link(draft, lock); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// This file system has no hard links.
	empty, err := os.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(empty.Close(), os.Rename(draft, lock)); err != nil {
		return errors.Join(err, os.Remove(lock))
	}
	return nil
}

// InheritIndexLock returns the lock that an earlier daemon held in a git directory, or nil. No step may be under way.
func (r Repo) InheritIndexLock() *IndexLock {
	if text, _ := os.ReadFile(r.indexFile() + ".lock"); string(text) != ourMark {
		return nil
	}
	return &IndexLock{r}
}

// Unlock lets git have the index again.
func (l *IndexLock) Unlock() { _ = os.Remove(l.repo.indexFile() + ".lock") }

// Set changes entries of the index, all or none, and leaves the rest as they are. Hidden files stay hidden.
func (l *IndexLock) Set(ctx context.Context, entries Entries) error {
	present := slices.DeleteFunc(entries.Paths(), func(path string) bool { return entries[path].ID == "" })
	hidden, err := l.repo.Hidden(ctx, present)
	if err != nil {
		return err
	}
	set := func(next Repo) error {
		err := next.configured("core.ignoreCase=false").setEntries(ctx, entries)
		for option, paths := range hidden {
			_, failed := next.run(ctx, nulList(paths), "update-index", option, "-z", "--stdin")
			err = errors.Join(err, failed)
		}
		return err
	}
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return l.repo.publishing(ctx, ids, func() error { return l.replace(set) })
}

// Refresh lets the index see that files match it, as git's plumbing needs. Failing to is harmless.
func (l *IndexLock) Refresh(ctx context.Context) {
	_ = l.replace(func(next Repo) error {
		_, err := next.optional(ctx, "update-index", "-q", "--refresh")
		return err
	})
}

// replace has git edit a copy of the index, since it would refuse to touch the locked one, and then moves that in.
func (l *IndexLock) replace(edit func(next Repo) error) error {
	index := l.repo.indexFile()
	next := filepath.Join(l.repo.GitDir, fmt.Sprint(nextIndex, os.Getpid()))
	defer os.Remove(next)
	if err := copyIndex(index, next); err != nil {
		return err
	}
	if err := edit(l.repo.with("GIT_INDEX_FILE=" + next)); err != nil {
		return err
	}
	return os.Rename(next, index)
}

// nextIndex is followed by our process id, as a git that a killed daemon started may still be writing its copy.
const nextIndex = "lanehand-index-"

// Sweep removes the scratch files and the locks that a crash left. No other work may be under way.
func (r Repo) Sweep() error {
	r.sweepRefLocks()
	r.sweepKeeps()
	err := errors.Join(os.RemoveAll(r.scratchDir()), os.RemoveAll(r.hookRoom()))
	for _, gitDir := range r.gitDirs() {
		r.GitDir = gitDir
		if lock := r.InheritIndexLock(); lock != nil {
			lock.Unlock()
		}
		copies, _ := fs.Glob(os.DirFS(gitDir), nextIndex+"*")
		for _, name := range copies {
			err = errors.Join(err, os.Remove(filepath.Join(gitDir, name)))
		}
		// Schema version 1 ran hooks in throwaway worktrees, which hold their branch.
		root, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		if strings.Contains(filepath.ToSlash(string(root)), "/lanehand/hooks/"+shortHash(r.CommonDir)+"/") {
			err = errors.Join(err, os.RemoveAll(gitDir))
		}
	}
	return err
}

// gitDirs lists the git directory of each checkout, the main one first.
func (p Place) gitDirs() []string {
	dirs := []string{p.CommonDir}
	for _, parent := range []string{filepath.Join(p.CommonDir, "worktrees"), p.unlistedDir()} {
		worktrees, _ := os.ReadDir(parent)
		for _, worktree := range worktrees {
			dirs = append(dirs, filepath.Join(parent, worktree.Name()))
		}
	}
	return dirs
}
