package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"lanehand/server/internal/storage/git"
)

// Recover completes each step that a crash interrupted after its branch had moved, and drops any other.
// It comes before all other work, and before reviews are read.
func (j *Journal) Recover(ctx context.Context) error {
	all, err := steps.All(j.Store)
	for _, s := range all {
		if !s.Pending {
			continue
		}
		if failed := j.complete(ctx, s); failed != nil {
			err = errors.Join(err, fmt.Errorf("cannot complete %q: %w", s.Title, failed))
		}
	}
	return errors.Join(err, git.Open(j.Checkouts.Main, nil).Sweep())
}

// complete concludes first, so that tasks agree with the branch even if the files cannot be written now.
// Those are left to a step of their own.
func (j *Journal) complete(ctx context.Context, s Step) error {
	if s.Ref != nil {
		// A detached HEAD is the checkout's own. A branch can be read after its checkout has been removed.
		place := j.Checkouts.Main
		if c, err := j.Checkouts.At(ctx, s.Root); err == nil {
			place = c.Git
		}
		moved, err := hasMoved(ctx, git.Open(place, nil), *s.Ref)
		if err != nil {
			return err
		}
		if !moved {
			return j.drop(ctx, s)
		}
	}
	rest := Step{ID: s.ID + "+", Title: s.Title, Root: s.Root, Files: s.Files, Index: s.Index, Ref: s.Ref, Pending: true}
	if err := j.conclude(ctx, s, &rest); err != nil {
		return err
	}
	// An earlier start may have failed to write the rest, and the user may have undone the step since.
	whole, _ := j.Get(strings.TrimRight(s.ID, "+"))
	if _, err := os.Stat(s.Root); err == nil && !whole.Undone {
		if err := j.writeRest(ctx, rest); err != nil {
			return err
		}
	}
	return j.drop(ctx, rest)
}

// hasMoved also knows a move that others have built on since, whichever way it went.
func hasMoved(ctx context.Context, repo git.Repo, move RefMove) (bool, error) {
	tip, err := repo.Resolve(ctx, move.Ref)
	if err != nil || tip == move.To || tip == move.From {
		return tip == move.To, err
	}
	hasTo, err1 := repo.Contains(ctx, tip, move.To)
	hasFrom, err2 := repo.Contains(ctx, tip, move.From)
	backward, err3 := repo.Contains(ctx, move.From, move.To)
	return hasTo && (!backward || !hasFrom), errors.Join(err1, err2, err3)
}

// writeRest merges what is left of a step into the checkout, since the user may have worked on.
func (j *Journal) writeRest(ctx context.Context, s Step) error {
	c, err := j.Checkouts.At(ctx, s.Root)
	if err != nil {
		return err
	}
	p := &Plan{Checkout: c, index: c.Repo(ctx).InheritIndexLock()}
	defer p.Close()
	if s.Ref != nil {
		// After a further commit, or on another branch, the index and the files are no longer the step's to move.
		if head, err := c.Repo(ctx).Head(ctx); err != nil || head != (git.Tip{Ref: s.Ref.Ref, Commit: s.Ref.To}) {
			return err
		}
	}
	files, err1 := j.Load(s.Files)
	index, err2 := j.Load(s.Index)
	for _, move := range files {
		c.Tidy(move.Path)
	}
	onDisk, err3 := c.ReadAll(Paths(files))
	staged, err4 := p.Staged(ctx, Paths(index))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	p.Writes, _ = Carry(files, onDisk)
	p.Staging, _ = Carry(index, staged)
	_, err = p.forward(ctx)
	return err
}
