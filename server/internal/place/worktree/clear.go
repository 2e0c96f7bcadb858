package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// clear stores what has changed since the last seal, as when the user has tried things out here. It then takes out all
// that a move would not: what lies beside the commit, and files that were too large for it.
func (t *Tree) clear(ctx context.Context) (notes []string, err error) {
	label := t.Label()
	repo, err := t.Repo()
	if err != nil || label.Files == "" { // it was never filled
		return nil, err
	}
	captured, err := t.capture(ctx, repo, label)
	if err != nil {
		return nil, err
	}
	if captured.Tree != label.Files && !label.Disposable {
		note, err := t.keepStray(ctx, repo, captured.Tree)
		if err != nil {
			return nil, err
		}
		notes = append(notes, note)
	}
	label.Files = captured.Tree
	if err := t.relabel(label); err != nil {
		return nil, err
	}
	moved, err := t.clearBeside(ctx, repo, label, captured)
	if err != nil {
		return nil, fmt.Errorf("cannot clear the worktree %s: %w", t.Root, err)
	}
	if len(label.Beside) > 0 {
		// The task may have changed what the setup command made.
		label.Beside, label.Outputs, label.Setup = nil, nil, ""
	}
	label.Began, label.Skipped = 0, nil
	return append(notes, moved...), t.relabel(label)
}

// KeptPins is the folder of the commits that hold work which is no task's.
const KeptPins = "kept/"

func (t *Tree) keepStray(ctx context.Context, repo git.Repo, tree string) (note string, err error) {
	kept, err := repo.Note(ctx, tree, "HEAD", "Found in the worktree "+filepath.Base(t.Root))
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s%.12s", KeptPins, kept)
	note = fmt.Sprintf("The worktree held edits that were no task's. They are kept: `git show refs/lanehand/%s`.", name)
	return note, repo.Pin(ctx, map[string]string{name: kept})
}

func (t *Tree) clearBeside(ctx context.Context, repo git.Repo, label Label, captured git.Captured) (notes []string, err error) {
	inSubmodules, _, err := t.inSubmodules(ctx, repo, label, captured)
	if err != nil {
		return nil, err
	}
	wanted := git.Files{}
	for _, path := range label.Outputs {
		wanted[path] = review.Content{}
	}
	for _, change := range inSubmodules {
		wanted[change.Path] = change.Before
	}
	files, unstored := t.files(repo), slices.Collect(maps.Keys(captured.Skipped))
	for path := range wanted {
		if now, err := files.Read(path); err != nil || label.Beside[path] != store.BlobKey(now.Data) {
			unstored = append(unstored, path)
		}
	}
	if notes, err = t.moveAside(label, unstored); err != nil {
		return nil, err
	}
	if len(captured.Skipped) > 0 {
		// A tracked file among them would now pass for one that the next task has removed.
		if err := repo.Show(ctx, label.Files); err != nil {
			return nil, err
		}
	}
	for path, content := range wanted {
		if err := replace(files, path, content); err != nil {
			return nil, err
		}
	}
	more, err := t.moveAside(label, captured.Repositories)
	return append(notes, more...), err
}

// moveAside takes files and folders that are stored nowhere else out of the worktree, and says where they are now.
func (t *Tree) moveAside(label Label, paths []string) (notes []string, err error) {
	paths = slices.DeleteFunc(slices.Sorted(slices.Values(paths)), func(path string) bool {
		_, gone := os.Lstat(filepath.Join(t.Root, path))
		return gone != nil || git.Obstacle(t.Root, path) != ""
	})
	if len(paths) == 0 {
		return nil, nil
	}
	if label.Disposable {
		for _, path := range paths {
			err = errors.Join(err, RemoveAll(filepath.Join(t.Root, path)))
		}
		return nil, err
	}
	aside, err := checkout.Aside(t.pool.place, cmp.Or(label.Task, filepath.Base(t.Root)))
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Compact(paths) {
		t.unprotect(path)
		target := filepath.Join(aside.Root, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(filepath.Join(t.Root, path), target))
	}
	return []string{fmt.Sprintf("The worktree held %s, stored nowhere else. That is now in %s.", prompt.Listed(paths), aside.Root)}, err
}

// Remove deletes the worktree. What it holds that is stored nowhere else is kept.
func (t *Tree) Remove(ctx context.Context) (notes []string, err error) {
	release, err := t.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	repo, lost := t.Repo()
	if lost != nil && holdsFiles(t.Root) {
		return nil, ext.Errorf(ext.Conflict,
			"git no longer knows %s, so what it holds cannot be stored; look at it, and delete it yourself", t.Root)
	}
	// Without its label, edits cannot be told from what we put there.
	if t.Label().Origin == "" && holdsFiles(t.Root) {
		return nil, ext.Errorf(ext.Conflict,
			"the record of what %s holds is lost; look at it, and delete it yourself", t.Root)
	}
	if lost == nil && !t.Label().Disposable {
		if notes, err = t.clear(ctx); err != nil {
			return nil, err
		}
		more, err := t.keepIgnored(ctx, repo)
		if notes = append(notes, more...); err != nil {
			return notes, err
		}
	}
	return notes, t.discard()
}

// keepIgnored moves aside the ignored files that no tool makes, but for unchanged copies of the user's.
func (t *Tree) keepIgnored(ctx context.Context, repo git.Repo) ([]string, error) {
	label := t.Label()
	ignored, err1 := repo.Ignored(ctx)
	_, inSubmodules, err2 := t.inSubmodules(ctx, repo, label, git.Captured{Skipped: map[string]git.Skip{}})
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	maps.Copy(ignored, inSubmodules)
	for _, path := range label.Excluded {
		ignored[strings.TrimSuffix(path, "/")] = true
	}
	for folder := range label.Provided {
		delete(ignored, filepath.ToSlash(folder))
	}
	found, err := snapshot.Find(ctx, t.files(repo), snapshot.Search{Ignored: ignored})
	if err != nil {
		return nil, err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(found.Changed)), maps.Keys(found.LeftOut))
	return t.moveAside(label, slices.DeleteFunc(paths, func(path string) bool {
		ours, _ := os.Lstat(filepath.Join(t.Root, path))
		theirs, _ := os.Lstat(filepath.Join(label.Origin, path))
		return isCopy(ours, theirs)
	}))
}
