package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/realpath"
)

// Contents is what a worktree is to hold: HEAD at the commit Base, and the files of the commit or tree Head.
type Contents struct {
	Origin, Base, Head string
	// Task is the task whose work that is.
	Task string
	// Disposable says that only tests and hooks will write there, so that nothing need be kept afterwards.
	Disposable bool
	// Private keeps the files out of the repository's objects, as they hold the user's uncommitted work. It needs Disposable.
	Private bool
	// WithIgnored gives it the user's ignored files, as a hook has them. Beside are further changes outside of Head.
	WithIgnored bool
	Beside      []review.Beside
}

// Move makes the worktree hold the contents and nothing else, and returns what the user should know of that.
func (t *Tree) Move(ctx context.Context, want Contents) (notes []string, err error) {
	// Schema version 1 had the repository list these too.
	if repo, lost := t.Repo(); lost == nil && want.Disposable && t.Label().Disposable && !repo.IsUnlisted() {
		if err := t.discard(); err != nil {
			return nil, err
		}
	}
	if t.Exists() {
		if notes, err = t.clear(ctx); err != nil {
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
	label.Origin, label.Task, label.Began = want.Origin, "", 0
	if err := t.relabel(label); err != nil {
		return err
	}
	if err := t.checkOut(ctx, repo, &label, want, files); err != nil {
		return fmt.Errorf("cannot move the worktree %s: %w", t.Root, err)
	}
	t.memory().watch.noteIndex(repo)
	label.Task, label.Disposable = want.Task, want.Disposable
	label.Base, label.Files = want.Base, files
	return t.relabel(label)
}

// checkOut gives the worktree the part of a tree that the user's checkout has, and all that the work changes.
func (t *Tree) checkOut(ctx context.Context, repo git.Repo, label *Label, want Contents, files string) error {
	origin, err := t.pool.place.Locate(ctx, want.Origin, t.env)
	if err != nil {
		return err
	}
	sparsity, err := git.Open(origin, t.env).Sparsity(ctx)
	switch {
	case err != nil:
		return err
	case sparsity != label.Sparsity:
		label.Sparsity = sparsity
		err = cmp.Or(repo.SetSparsity(ctx, sparsity), repo.Show(ctx, files))
	case label.Files == "":
		err = repo.Show(ctx, files)
	case files != label.Files:
		err = t.change(ctx, repo, label.Files, files)
	}
	if err == nil && sparsity != (git.Sparsity{}) {
		var work git.Difference
		work, err = repo.Diff(ctx, want.Base, files)
		err = cmp.Or(err, repo.Reveal(ctx, work.Paths()))
	}
	if err == nil && want.Disposable && !want.Private {
		err = repo.Publish(ctx, want.Base, files)
	}
	return cmp.Or(err, repo.Detach(ctx, want.Base))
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
		if present, _ := git.Inspect(t.Root, name); present && entry.ID == "" && !realpath.Misspelt(t.Root, name) {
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
	if err := errors.Join(t.discard(), os.MkdirAll(t.pool.dir, 0o700)); err != nil {
		return err
	}
	// git reads all worktrees to add one, and fails on another that is half made.
	release, err := t.pool.taken.Take(ctx, t.pool.dir)
	if err != nil {
		return err
	}
	defer release()
	main := git.Open(t.pool.place, t.env)
	if err := main.AddWorktree(ctx, t.Root, want.Base); err != nil {
		return err
	}
	if want.Disposable {
		if err := main.Unlist(t.Root); err != nil {
			return err
		}
	}
	// It has the sparsity of the main checkout, which need not be the one that it is for.
	sparsity, err := main.Sparsity(ctx)
	return errors.Join(err, t.relabel(Label{Origin: want.Origin, Sparsity: sparsity}))
}

// discard deletes the worktree with all that is in it.
func (t *Tree) discard() error {
	t.forget()
	if err := errors.Join(RemoveAll(t.Root), RemoveAll(t.layers())); err != nil {
		return err
	}
	if gitDir := t.pool.place.WorktreeDir(t.Root); gitDir != "" {
		return errors.Join(os.RemoveAll(gitDir), os.RemoveAll(t.labelFile()))
	}
	return os.RemoveAll(t.labelFile())
}

// RemoveAll is os.RemoveAll, also for what is in read-only folders.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // or what is in a read-only folder would stay
		}
		return nil
	})
	return os.RemoveAll(dir)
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
