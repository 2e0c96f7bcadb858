package worktree

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

// Sealed is a task's work as the worktree holds it.
type Sealed struct {
	// Base and Head are commits.
	Base, Head string
	// Notes name the files that are not in it.
	Notes []string
}

// Seal stores the worktree's files as a commit on its base, pinned under the given name.
func (t *Tree) Seal(ctx context.Context, message, pin string) (sealed Sealed, err error) {
	repo, err := t.Repo()
	if err != nil {
		return sealed, err
	}
	label := t.Label()
	files, skipped, err := t.capture(ctx, repo)
	if err != nil {
		return sealed, fmt.Errorf("cannot read the worktree %s: %w", t.Root, err)
	}
	for _, path := range slices.Sorted(maps.Keys(skipped)) {
		note := fmt.Sprintf("%s %s, so it is not part of the change. It stays in %s.", path, skipped[path].Reason, t.Root)
		sealed.Notes = append(sealed.Notes, note)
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

// keepStray stores what has changed since the last seal, as when the user has tried things out here.
func (t *Tree) keepStray(ctx context.Context) (notes []string, err error) {
	label := t.Label()
	repo, err := t.Repo()
	if err != nil || label.Files == "" { // it was never filled
		return nil, err
	}
	files, _, err := t.capture(ctx, repo)
	if err != nil || files == label.Files {
		return nil, err
	}
	label.Files = files
	if label.Disposable {
		return nil, t.relabel(label)
	}
	kept, err := repo.Note(ctx, files, "HEAD", "Found in the worktree "+filepath.Base(t.Root))
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("kept/%.12s", kept)
	if err := repo.Pin(ctx, map[string]string{name: kept}); err != nil {
		return nil, err
	}
	note := fmt.Sprintf("The worktree held edits that were no task's. They are kept: `git show refs/lanehand/%s`.", name)
	return []string{note}, t.relabel(label)
}

// Remove deletes the worktree, unless it holds something that cannot be stored.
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
		if notes, err = t.keepStray(ctx); err != nil {
			return nil, err
		}
		if _, skipped, err := t.capture(ctx, repo); err != nil || len(skipped) > 0 {
			unstored := strings.Join(slices.Sorted(maps.Keys(skipped)), ", ")
			return nil, cmp.Or(err, ext.Errorf(ext.Conflict,
				"%s holds files that are stored nowhere else (%s); move or delete them first", t.Root, unstored))
		}
	}
	if err := git.Open(t.pool.place, t.env).RemoveWorktree(ctx, t.Root); err != nil {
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
