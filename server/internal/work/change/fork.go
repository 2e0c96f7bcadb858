package change

import (
	"context"
	"errors"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/storage/git"
)

// TurnsAround returns the steps of a session's turns on either side of a cut, with all that its agent has written so far.
func (m *Manager) TurnsAround(ctx context.Context, s ext.Session, cut session.Cut) (journal.Turns, error) {
	if err := m.takeInTurns(ctx, SessionRef(s)); err != nil {
		return journal.Turns{}, err
	}
	return m.Journal.TurnsAround(s.ID, cut.Later, cut.Since)
}

// Finished reports whether the review that held a turn's changes has been finished since.
func (m *Manager) Finished(turn journal.Step) bool {
	c := m.known(turn.Review)
	return c != nil && c.Epoch != turn.Epoch
}

// Fork gives a new worktree, which is at the same commit, a session's uncommitted files and its review, less the later turns.
func (m *Manager) Fork(ctx context.Context, from ext.Session, to session.Room, turns journal.Turns) error {
	source, err1 := m.Checkouts.At(ctx, from.Dir)
	target, err2 := m.Checkouts.At(ctx, to.Dir)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	later := journal.Together(turns.Later)
	draft, files, err := m.copyOf(ctx, SessionRef(from), source, later)
	if err != nil {
		return err
	}
	draft.ID, draft.Session = to.Session, to.Session
	draft.at, draft.Root, draft.Dir = target, target.Root, to.Dir
	back, err := m.Journal.Without(later, files)
	if err != nil {
		return err
	}
	for _, move := range back {
		files[move.Path] = move.After
		if later.Epoch == draft.Epoch {
			draft.takeBack(move)
		}
	}
	draft.Summaries = without(draft.Summaries, later.Said)
	if err := m.fill(ctx, draft, files); err != nil {
		return err
	}
	return m.Journal.Inherit(ctx, turns.Earlier, to.Session, target.Root)
}

// copyOf reads a review, without its comments and results, and each file that is uncommitted or that a step has changed.
func (m *Manager) copyOf(ctx context.Context, ref Ref, at *checkout.Checkout, step journal.Step) (*change, git.Files, error) {
	defer at.Hold()()
	c, err := m.find(ref, at)
	if err == nil {
		c, err = m.refresh(ctx, c)
	}
	if err != nil {
		return nil, nil, err
	}
	status, err := at.Repo(ctx).Status(ctx)
	if err != nil {
		return nil, nil, err
	}
	paths := slices.Concat(c.paths(), step.View().Paths)
	for _, changed := range status {
		if fit, skip := git.Inspect(at.Root, changed.Path); fit || skip.Reason == "" {
			paths = append(paths, changed.Path)
		}
	}
	files, err := at.ReadAll(slices.Compact(slices.Sorted(slices.Values(paths))))
	draft := c.draft()
	draft.Comments, draft.Checks, draft.Tested = nil, nil, nil
	draft.seen = seen{}
	return draft, files, err
}

// fill writes files into a new review's checkout, and stores the review.
func (m *Manager) fill(ctx context.Context, draft *change, files git.Files) error {
	defer draft.at.HoldLong()()
	paths := slices.Sorted(maps.Keys(files))
	now, err := draft.at.ReadAll(paths)
	if err != nil {
		return err
	}
	p := planFor(draft, "", "Fork")
	for _, path := range paths {
		if now[path] != files[path] {
			p.Writes = append(p.Writes, journal.Move{Path: path, Before: now[path], After: files[path]})
		}
	}
	return m.take(ctx, p, draft)
}
