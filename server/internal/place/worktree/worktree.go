// Package worktree keeps the worktrees that tasks run and are tested in. They live in the user's data folder, and are
// moved from commit to commit rather than made anew. None is moved or removed while it holds anything that is not stored.
package worktree

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/git"
	"lanehand/server/lock"
	"lanehand/server/proc"
)

// Pool is the worktrees of one repository, each known by a name.
type Pool struct {
	place git.Place
	dir   string
	taken lock.Set
	// memories has a *memory for each worktree's root.
	memories sync.Map
}

// memory is what is known of a worktree without looking. It belongs to whoever has taken that.
type memory struct {
	watch *watch
	found findings
}

func (t *Tree) memory() *memory {
	known, _ := t.pool.memories.LoadOrStore(t.Root, &memory{})
	return known.(*memory)
}

func (t *Tree) forget() {
	t.memory().watch.close()
	t.pool.memories.Delete(t.Root)
}

// files reads and writes the worktree's files.
func (t *Tree) files(repo git.Repo) *checkout.Checkout {
	return &checkout.Checkout{Root: t.Root, Git: repo.Place, Modes: runtime.GOOS != "windows"}
}

// New returns the pool. It reads nothing until it is asked.
func New(place git.Place) *Pool {
	return &Pool{place: place, dir: checkout.DataFolder(place, "worktrees")}
}

// Folder holds the pools of all repositories.
func (p *Pool) Folder() string { return filepath.Dir(p.dir) }

// Scratch starts the name of each worktree that is no queue's. Landing is the commit gate's, and Hooks that of git's hooks.
const (
	Scratch = "_"
	Landing = Scratch + "landing"
	Hooks   = Scratch + "hooks"
)

// Tree is one worktree. Whoever has taken it is alone in using it.
type Tree struct {
	Root string
	pool *Pool
	// env is that of our git calls.
	env proc.Env
}

// Tree returns the worktree of this name, which may not be on disk yet.
func (p *Pool) Tree(name string, env proc.Env) *Tree {
	return &Tree{Root: filepath.Join(p.dir, strings.ToLower(name)), pool: p, env: env}
}

// Names lists the worktrees that are on disk.
func (p *Pool) Names() (names []string) {
	entries, _ := os.ReadDir(p.dir)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasSuffix(entry.Name(), layersSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Around returns the worktree of ours that a folder is in, or nil. It mends that worktree's link to the repository.
func (p *Pool) Around(dir string) *Tree {
	below, inside := strings.CutPrefix(dir, p.dir+string(filepath.Separator))
	if !inside {
		return nil
	}
	name, _, _ := strings.Cut(below, string(filepath.Separator))
	tree := p.Tree(name, nil)
	_, _ = tree.Repo() // whoever uses the folder hears of a failure
	return tree
}

// Take waits until the worktree is free.
func (t *Tree) Take(ctx context.Context) (release func(), err error) {
	return t.pool.taken.Take(ctx, t.Root)
}

// Repo returns the worktree as a checkout, once it leads to this repository and to no other.
func (t *Tree) Repo() (git.Repo, error) {
	gitDir := t.pool.place.WorktreeDir(t.Root)
	if _, err := os.Lstat(filepath.Join(t.Root, ".git")); err != nil || gitDir == "" {
		return git.Repo{}, ext.Errorf(ext.NotFound, "the worktree %s was deleted while the agent worked in it. "+
			"What earlier turns did is kept; retry the task, and it gets a new one", t.Root)
	}
	place := git.Place{Root: t.Root, GitDir: gitDir, CommonDir: t.pool.place.CommonDir}
	place.ShareKeys()
	return git.Open(place, t.env), git.Link(t.Root, gitDir)
}

// Exists reports whether the worktree has been made, and git still knows it.
func (t *Tree) Exists() bool {
	_, err := t.Repo()
	return err == nil && t.Label().Origin != ""
}

// Folder returns a folder of the worktree, or its top if its commit has no such folder.
func (t *Tree) Folder(relative string) string {
	folder := filepath.Join(t.Root, relative)
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		return folder
	}
	return t.Root
}
