package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Sealed is a task's work as the worktree holds it.
type Sealed struct {
	// Base and Head are commits, and Tree is that of Head.
	Base, Head, Tree string
	// Beside are its changes to ignored files and in submodules. They are not Known of a worktree that was never made ready.
	Beside []review.Beside
	Known  bool
	// Notes name the files that are in neither.
	Notes []string
}

// Seal stores the worktree's files as a commit on its base, pinned under the given name. The caller stores the rest,
// and then calls Stored.
func (t *Tree) Seal(ctx context.Context, message, pin string) (sealed Sealed, err error) {
	repo, err := t.Repo()
	if err != nil {
		return sealed, err
	}
	label := t.Label()
	var ignored map[string]bool
	var survey errgroup.Group
	survey.Go(func() (err error) {
		ignored, err = repo.Ignored(ctx)
		return err
	})
	captured, err := t.capture(ctx, repo, label)
	if err = errors.Join(err, survey.Wait()); err == nil && label.Began > 0 {
		sealed.Known = true
		sealed.Beside, err = t.beside(ctx, repo, label, captured, ignored)
	}
	if err != nil {
		return sealed, fmt.Errorf("cannot read the worktree %s: %w", t.Root, err)
	}
	label.Skipped = nil
	for _, path := range slices.Sorted(maps.Keys(captured.Skipped)) {
		label.Skipped = append(label.Skipped, store.Name(path))
		note := fmt.Sprintf("%s %s, so it is not part of the change. It is in %s, and moves to a folder in %s when the queue goes on.",
			ext.PathText(path), captured.Skipped[path].Reason, t.Root, checkout.DataFolder(t.pool.place, "kept"))
		sealed.Notes = append(sealed.Notes, note)
	}
	sealed.Base, sealed.Tree = label.Base, captured.Tree
	if sealed.Head, err = repo.Note(ctx, captured.Tree, label.Base, message); err != nil {
		return sealed, err
	}
	if err := repo.Pin(ctx, map[string]string{pin: sealed.Head}); err != nil {
		return sealed, err
	}
	label.Files = captured.Tree
	return sealed, t.relabel(label)
}

// Stored says that the changes beside a sealed commit are kept elsewhere now, so that the next move may take them out.
func (t *Tree) Stored(beside []review.Beside) error {
	label := t.Label()
	if len(beside)+len(label.Beside) == 0 {
		return nil
	}
	label.noteStored(beside)
	return t.relabel(label)
}

// capture leaves the commits of submodules as they were. A task's own would be ones that the user's submodule does not have.
func (t *Tree) capture(ctx context.Context, repo git.Repo, label Label) (captured git.Captured, err error) {
	within, known := t.changedPaths(repo)
	if known && len(within) == 0 {
		return git.Captured{Tree: label.Files, Skipped: map[string]git.Skip{}}, nil
	}
	if captured, err = repo.Capture(ctx, label.Excluded, within); err != nil {
		t.forget()
		return captured, err
	}
	defer t.memory().watch.noteIndex(repo)
	t.memory().watch.onlyLeft(slices.Concat(slices.Collect(maps.Keys(captured.Skipped)), captured.Repositories))
	changed, err := repo.Diff(ctx, label.Files, captured.Tree)
	links := git.Entries{}
	for path, entry := range changed.New {
		if entry.Mode == git.Submodule {
			links[path] = changed.Old[path]
		}
		if entry.Mode == git.Submodule && changed.Old[path].Mode != git.Submodule {
			captured.Repositories = append(captured.Repositories, path)
		}
	}
	if len(links) > 0 && err == nil {
		captured.Tree, err = repo.SetEntries(ctx, links)
	}
	return captured, err
}
