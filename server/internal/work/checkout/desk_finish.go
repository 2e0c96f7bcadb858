package checkout

import (
	"cmp"
	"context"

	ext "lanehand/protocol-ext"
)

// Target says where a desk's work goes.
type Target struct {
	// Mode is the commit mode.
	Branch, Mode string
	// Before is told of the commit just before the branch moves. The manager's lock is held.
	Before func(ctx context.Context, commit string) error
}

// FinishDesk is Finish for a desk, which stays until it is withdrawn. An overlap is the error *Overlap.
func (m *Manager) FinishDesk(ctx context.Context, request ext.Finish, to Target) (done ext.Finished, err error) {
	c, done, err := m.readyToFinish(ctx, request)
	if c == nil {
		return done, err
	}
	if c.Desk == nil {
		return done, ext.Errorf(ext.NotFound, "%s has no work that waits for review", c.ID)
	}
	tree, err := c.reviewed(ctx)
	if err != nil {
		return done, err
	}
	landing := Landing{Branch: to.Branch, Base: c.Desk.Base, Result: cmp.Or(tree, c.Desk.Head), Before: to.Before}
	if request.NoCommit {
		return m.carryOver(ctx, c, landing)
	}
	offer, err := m.merge(ctx, landing)
	if err != nil || len(offer.paths) == 0 {
		return ext.Finished{Outcome: ext.FinishKept, Text: "Nothing is left to commit."}, err
	}
	return m.commitReview(ctx, c, request, offer, to.Mode, func(_ *change, made commit) (string, error) {
		return m.land(ctx, landing, offer.tip, made)
	})
}

// carryOver puts a desk's work into the files of its origin, and commits nothing.
func (m *Manager) carryOver(ctx context.Context, c *change, work Landing) (done ext.Finished, err error) {
	origin, err := m.site(ctx, c.Desk.Origin)
	if err != nil {
		return done, err
	}
	p := &plan{step: step{Kind: ext.UndoLanding, Title: "Keep " + c.ID + ": " + c.Title}, site: origin}
	err = m.unchanged(ctx, c, func(*change) error {
		overlaps, err := p.addFiles(ctx, work.Base, work.Result)
		if len(overlaps) > 0 {
			return &Overlap{Paths: overlaps, Uncommitted: true}
		}
		if err != nil || len(p.files) == 0 {
			return err
		}
		return m.take(ctx, p)
	})
	return ext.Finished{Outcome: ext.FinishKept, Text: keptText, Undo: p.ID}, err
}
