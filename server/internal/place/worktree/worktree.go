// Package worktree keeps the worktrees that tasks run and are tested in. They live in the user's data folder, and are
// moved from commit to commit rather than made anew. None is moved or removed while it holds anything that is not stored.
package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/userdir"
)

// Pool is the worktrees of one repository, each known by a name.
type Pool struct {
	place git.Place
	dir   string

	mu    sync.Mutex
	trees map[string]*Tree
}

// New returns the pool. It reads nothing until it is asked.
func New(place git.Place) *Pool {
	data := userdir.Data(nil)
	if err := os.MkdirAll(data, 0o700); err == nil {
		data, _ = filepath.EvalSymlinks(data)
	}
	name := filepath.Base(strings.TrimSuffix(place.CommonDir, string(filepath.Separator)+".git"))
	folder := fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(place.CommonDir)))
	return &Pool{place: place, dir: filepath.Join(data, "worktrees", folder), trees: map[string]*Tree{}}
}

// Folder holds the pools of all repositories.
func (p *Pool) Folder() string { return filepath.Dir(p.dir) }

// Tree is one worktree. Whoever has taken it is alone in using it.
type Tree struct {
	Root  string
	pool  *Pool
	taken chan struct{}
	// checkout is known from its first use.
	checkout git.Place
}

// Tree returns the worktree of this name, which may not be on disk yet.
func (p *Pool) Tree(name string) *Tree {
	p.mu.Lock()
	defer p.mu.Unlock()
	name = strings.ToLower(name)
	if p.trees[name] == nil {
		p.trees[name] = &Tree{Root: filepath.Join(p.dir, name), pool: p, taken: make(chan struct{}, 1)}
	}
	return p.trees[name]
}

// Names lists the worktrees that are on disk.
func (p *Pool) Names() (names []string) {
	entries, _ := os.ReadDir(p.dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// OriginOf returns the user's checkout that a worktree of ours was made for, and "" for any other checkout.
func (p *Pool) OriginOf(root string) string {
	if filepath.Dir(root) != p.dir {
		return ""
	}
	return p.Tree(filepath.Base(root)).Label().Origin
}

// Take waits until the worktree is free.
func (t *Tree) Take(ctx context.Context) (release func(), err error) {
	select {
	case t.taken <- struct{}{}:
		return func() { <-t.taken }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Contents is what a worktree is to hold: HEAD at the commit Base, and the files of the commit Head.
type Contents struct {
	Origin, Base, Head string
	// Task is the task whose work that is.
	Task string
}

// Move makes the worktree hold the contents, and returns what the user should know of that.
func (t *Tree) Move(ctx context.Context, want Contents) (notes []string, err error) {
	if !t.Exists() {
		err = t.create(ctx, want)
	} else {
		notes, err = t.keepStray(ctx)
	}
	if err != nil {
		return nil, err
	}
	repo, err := t.repo(ctx)
	if err != nil {
		return nil, err
	}
	label := t.Label()
	files, err := repo.Resolve(ctx, want.Head+"^{tree}")
	if err != nil {
		return nil, err
	}
	// While it moves it is nobody's, so that a crash cannot pass half a checkout off as a task's work.
	label.Origin, label.Task = want.Origin, ""
	if err := t.relabel(label); err != nil {
		return nil, err
	}
	if label.Files == "" {
		err = repo.Show(ctx, files)
	} else if files != label.Files {
		err = repo.Show(ctx, label.Files, files)
	}
	if err = errors.Join(err, repo.Detach(ctx, want.Base)); err != nil {
		return nil, fmt.Errorf("cannot move the worktree %s: %w", t.Root, err)
	}
	label.Task, label.Base, label.Files = want.Task, want.Base, files
	return notes, t.relabel(label)
}

// Exists reports whether the worktree has been made, and git still knows it.
func (t *Tree) Exists() bool {
	link, err := os.ReadFile(filepath.Join(t.Root, ".git"))
	if err == nil {
		_, err = os.Stat(strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	}
	return err == nil && t.Label().Origin != ""
}

func (t *Tree) create(ctx context.Context, want Contents) error {
	if err := t.pool.setAside(t.Root); err != nil {
		return err
	}
	main := git.Open(t.pool.place, ext.CallerOf(ctx).Env)
	if err := errors.Join(main.RemoveWorktree(ctx, t.Root), os.MkdirAll(t.pool.dir, 0o700)); err != nil {
		return err
	}
	if err := main.AddWorktree(ctx, t.Root, want.Base); err != nil {
		return fmt.Errorf("cannot make the worktree %s: %w", t.Root, err)
	}
	t.checkout = git.Place{}
	return t.relabel(Label{Origin: want.Origin})
}

// setAside keeps a folder that git has lost track of, as it may still hold someone's files.
func (p *Pool) setAside(folder string) error {
	if !holdsFiles(folder) {
		return nil
	}
	return os.Rename(folder, fmt.Sprintf("%s-%s.lost-%d", p.dir, filepath.Base(folder), time.Now().UnixNano()))
}

func holdsFiles(folder string) bool {
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != ".git" })
}

// keepStray stores what has changed since the last seal, as when the user has tried things out here.
func (t *Tree) keepStray(ctx context.Context) (notes []string, err error) {
	label := t.Label()
	if label.Files == "" {
		return nil, nil // it was never filled
	}
	repo, err := t.repo(ctx)
	if err != nil {
		return nil, err
	}
	files, _, err := t.capture(ctx, repo)
	if err != nil || files == label.Files {
		return nil, err
	}
	kept, err := repo.Note(ctx, files, "HEAD", "Found in the worktree "+filepath.Base(t.Root))
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("kept/%.12s", kept)
	if err := repo.Pin(ctx, map[string]string{name: kept}); err != nil {
		return nil, err
	}
	label.Files = files
	return []string{fmt.Sprintf("The worktree held edits that were no task's. They are kept: `git show refs/lanehand/%s`.", name)}, t.relabel(label)
}

// Sealed is a task's work as the worktree holds it.
type Sealed struct {
	// Base and Head are commits.
	Base, Head string
	// Notes name the files that are not in it.
	Notes []string
}

// Seal stores the worktree's files as a commit on its base, pinned under the given name.
func (t *Tree) Seal(ctx context.Context, message, pin string) (sealed Sealed, err error) {
	if !t.Exists() {
		return sealed, ext.Errorf(ext.NotFound, "the worktree %s was deleted while the agent worked in it. What earlier turns did is kept; retry the task, and it gets a new one", t.Root)
	}
	label := t.Label()
	repo, err := t.repo(ctx)
	if err != nil {
		return sealed, err
	}
	files, skipped, err := t.capture(ctx, repo)
	if err != nil {
		return sealed, fmt.Errorf("cannot read the worktree %s: %w", t.Root, err)
	}
	for _, path := range slices.Sorted(maps.Keys(skipped)) {
		sealed.Notes = append(sealed.Notes, fmt.Sprintf("%s %s, so it is not part of the change. It stays in %s.", path, skipped[path].Reason, t.Root))
	}
	sealed.Base = label.Base
	if sealed.Head, err = repo.Note(ctx, files, label.Base, message); err != nil {
		return sealed, err
	}
	if err := repo.Pin(ctx, map[string]string{pin: sealed.Head}); err != nil {
		return sealed, err
	}
	label.Files = files
	return sealed, t.relabel(label)
}

// Remove deletes the worktree, unless it holds something that cannot be stored.
func (t *Tree) Remove(ctx context.Context) (notes []string, err error) {
	if t.Exists() {
		if notes, err = t.keepStray(ctx); err != nil {
			return nil, err
		}
		repo, err := t.repo(ctx)
		if err != nil {
			return nil, err
		}
		if _, skipped, err := t.capture(ctx, repo); err != nil || len(skipped) > 0 {
			unstored := strings.Join(slices.Sorted(maps.Keys(skipped)), ", ")
			return nil, errors.Join(err, ext.Errorf(ext.Conflict, "%s holds files that are stored nowhere else (%s); move or delete them first", t.Root, unstored))
		}
	} else if holdsFiles(t.Root) {
		return nil, ext.Errorf(ext.Conflict, "git no longer knows %s, so what it holds cannot be stored; look at it, and delete it yourself", t.Root)
	}
	if err := git.Open(t.pool.place, ext.CallerOf(ctx).Env).RemoveWorktree(ctx, t.Root); err != nil {
		return nil, err
	}
	return notes, os.RemoveAll(t.labelFile())
}

func (t *Tree) capture(ctx context.Context, repo git.Repo) (tree string, skipped map[string]git.Skip, err error) {
	label := t.Label()
	if tree, skipped, err = repo.Capture(ctx, label.Excluded); err != nil {
		return "", nil, err
	}
	for _, path := range repo.EditedSubmodules(ctx, label.Submodules) {
		skipped[path] = git.Skip{Reason: "is a submodule with changes of its own"}
	}
	return tree, skipped, nil
}

func (t *Tree) repo(ctx context.Context) (repo git.Repo, err error) {
	env := ext.CallerOf(ctx).Env
	if t.checkout.Root == "" {
		if t.checkout, err = t.pool.place.Locate(ctx, t.Root, env); err != nil {
			return repo, err
		}
	}
	return git.Open(t.checkout, env), nil
}

// Folder returns a folder of the worktree, or its top if its commit has no such folder.
func (t *Tree) Folder(relative string) string {
	folder := filepath.Join(t.Root, relative)
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		return folder
	}
	return t.Root
}
