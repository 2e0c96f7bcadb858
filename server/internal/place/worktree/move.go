package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/server/internal/storage/git"
)

// Contents is what a worktree is to hold: HEAD at the commit Base, and the files of the commit or tree Head.
type Contents struct {
	Origin, Base, Head string
	// Task is the task whose work that is.
	Task string
	// Disposable says that only tests and hooks will write there, so that nothing need be kept afterwards.
	Disposable bool
}

// Move makes the worktree hold the contents and nothing else, and returns what the user should know of that.
func (t *Tree) Move(ctx context.Context, want Contents) (notes []string, err error) {
	if t.Exists() {
		if notes, err = t.keepStray(ctx); err != nil {
			return nil, err
		}
		if err = t.show(ctx, want); !errors.Is(err, errLeftBehind) {
			return notes, err
		}
	}
	if err := t.create(ctx, want); err != nil {
		return nil, fmt.Errorf("cannot make the worktree %s: %w", t.Root, err)
	}
	return notes, t.show(ctx, want)
}

var errLeftBehind = errors.New("a file could not be removed")

func (t *Tree) show(ctx context.Context, want Contents) error {
	repo, err := t.Repo()
	if err != nil {
		return err
	}
	files, err := repo.Resolve(ctx, want.Head+"^{tree}")
	if err != nil {
		return err
	}
	// While it moves it is nobody's, so that a crash cannot pass half a checkout off as a task's work.
	label := t.Label()
	label.Origin, label.Task = want.Origin, ""
	if err := t.relabel(label); err != nil {
		return err
	}
	if label.Files == "" {
		err = repo.Show(ctx, files)
	} else if files != label.Files {
		err = t.change(ctx, repo, label.Files, files)
	}
	if err = errors.Join(err, repo.Detach(ctx, want.Base)); err != nil {
		return fmt.Errorf("cannot move the worktree %s: %w", t.Root, err)
	}
	label.Task, label.Disposable = want.Task, want.Disposable
	label.Base, label.Files = want.Base, files
	return t.relabel(label)
}

// change checks git's work, since git only warns of a file that it cannot remove. That would pass for the next task's.
func (t *Tree) change(ctx context.Context, repo git.Repo, from, to string) error {
	difference, err := repo.Diff(ctx, from, to)
	if err != nil {
		return err
	}
	for name := range difference.New {
		t.unprotect(name)
	}
	if err := repo.Show(ctx, from, to); err != nil {
		return err
	}
	for name, entry := range difference.New {
		if present, _ := git.Inspect(t.Root, name); present && entry.ID == "" {
			return fmt.Errorf("%w: %s", errLeftBehind, name)
		}
	}
	return nil
}

// unprotect lets us write to the folders above a file, which a task may have made read-only.
func (t *Tree) unprotect(name string) {
	for folder := filepath.Dir(name); folder != "." && git.Obstacle(t.Root, name) == ""; folder = filepath.Dir(folder) {
		if info, err := os.Lstat(filepath.Join(t.Root, folder)); err == nil && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(filepath.Join(t.Root, folder), info.Mode().Perm()|0o700)
		}
	}
}

func (t *Tree) create(ctx context.Context, want Contents) error {
	if err := t.pool.setAside(t.Root); err != nil {
		return err
	}
	main := git.Open(t.pool.place, t.env)
	if err := errors.Join(main.RemoveWorktree(ctx, t.Root), os.MkdirAll(t.pool.dir, 0o700)); err != nil {
		return err
	}
	// git reads all worktrees to add one, and fails on another that is half made.
	release, err := t.pool.taken.Take(ctx, t.pool.dir)
	if err != nil {
		return err
	}
	defer release()
	if err := main.AddWorktree(ctx, t.Root, want.Base); err != nil {
		return err
	}
	return t.relabel(Label{Origin: want.Origin})
}

// setAside keeps a folder that we cannot use, as it may still hold someone's files.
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
