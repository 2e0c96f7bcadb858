package change

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
)

// Ref names a review. It is resolved once, from whatever the user called it.
type Ref struct {
	ID     string
	Source reviews.Source
	// Task is set if the review was named by a task, or by the session of an open one.
	Task string
}

// RefOf returns the review that holds a task's change.
func RefOf(t *task.Task) Ref {
	if t.Review() == t.ID {
		return Ref{ID: t.ID, Source: reviews.Offer, Task: t.ID}
	}
	return Ref{ID: t.Review(), Source: reviews.Turns, Task: t.ID}
}

// Resolve finds a review by its own id, or by that of its task or its session.
func (m *Manager) Resolve(name string) (Ref, error) {
	id, tasks := strings.ToUpper(name), m.Board.Now()
	if t := cmp.Or(tasks.Task(id), tasks.WorkedOnBy(id)); t != nil {
		return RefOf(t), nil
	}
	if c := m.known(id); c != nil {
		return c.ref(), nil
	}
	s, err := m.Sessions.Get(id)
	if err != nil {
		return Ref{}, ext.Errorf(ext.NotFound, "there is no review or session %q; `lanehand review list` shows the open reviews", id)
	}
	return SessionRef(s.View()), nil
}

// SessionRef returns the review of what a session changes in the user's checkout.
func SessionRef(s ext.Session) Ref {
	if s.Kind == ext.KindTerminal {
		return Ref{ID: s.ID, Source: reviews.Terminal}
	}
	return Ref{ID: s.ID, Source: reviews.Turns}
}

func (c *change) ref() Ref { return Ref{ID: c.ID, Source: c.Source} }

// source is what differs between the kinds of review.
type source struct {
	// editor is whose work an edit on disk counts as.
	editor review.Author
	// follow brings a draft up to date, and stores it.
	follow func(ctx context.Context, draft *change) error
	// atWork says why the review is its agent's for now, or returns nil.
	atWork func(c *change) error
}

func (m *Manager) source(c *change) source {
	switch c.Source {
	case reviews.Offer:
		return source{review.Reviewer, m.followOffer, m.offerAtWork}
	case reviews.Uncommitted:
		return source{review.Agent, m.followUncommitted, m.answeringComments}
	case reviews.Terminal:
		return source{review.Other, m.followFiles, func(*change) error { return nil }}
	default:
		return source{review.Other, m.followBetweenTurns, m.inTurn}
	}
}

// checkoutOf finds the folder that a review's files are in, or will be.
func (m *Manager) checkoutOf(ctx context.Context, ref Ref) (*checkout.Checkout, error) {
	if ref.Source == reviews.Offer {
		return m.Checkouts.At(ctx, filepath.Join(m.Checkouts.Desks(), ref.ID))
	}
	if c := m.known(ref.ID); c != nil {
		if c.isGone() {
			return nil, ext.Errorf(ext.NotFound, "the checkout %s, which held the changes of %s, is gone", c.Root, c.ID)
		}
		return m.Checkouts.At(ctx, c.Root)
	}
	s, err := m.Sessions.Get(ref.ID)
	if err != nil {
		return nil, err
	}
	return m.Checkouts.At(ctx, s.Scope().Dir)
}
