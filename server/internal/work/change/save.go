package change

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// save stores a draft, together with whatever else belongs to the operation.
func (m *Manager) save(ctx context.Context, operation string, draft *change, also ...func(*store.Tx) error) error {
	old := m.known(draft.ID)
	if len(also) == 0 && old != nil && maps.Equal(old.files, draft.files) && reflect.DeepEqual(old.Record, draft.Record) {
		return nil
	}
	err := m.Store.Update(ctx, operation, func(tx *store.Tx) error {
		err := m.write(tx, draft)
		for _, more := range also {
			err = errors.Join(err, more(tx))
		}
		return err
	})
	if err == nil {
		m.adopt(draft)
	}
	return err
}

func (m *Manager) write(tx *store.Tx, draft *change) error {
	blobs := store.Blobs{}
	effect, err := m.effectOf(draft, blobs)
	if err != nil {
		return err
	}
	return cmp.Or(tx.PutBlobs(blobs), effect.Write(tx))
}

// effectOf returns what turns the stored review into a draft, and adds the lines of its new files to blobs.
func (m *Manager) effectOf(draft *change, blobs store.Blobs) (reviews.Effect, error) {
	old := cmp.Or(m.known(draft.ID), &change{}).files
	draft.Waiting = 0
	for _, f := range draft.shown() {
		if f.Live() {
			draft.Waiting++
		}
	}
	effect := reviews.Effect{Gone: draft.gone}
	for path, f := range draft.files {
		if f == old[path] {
			continue
		}
		f.Letters = f.Verdicts()
		if f.Blob == "" {
			data, sides, err := f.Encode()
			if err != nil {
				return effect, err
			}
			f.Blob, f.Sides = blobs.Add(data), nil
			for _, side := range sides {
				f.Sides = append(f.Sides, blobs.Version(side))
			}
		}
		effect.Put = append(effect.Put, f.fileRecord)
	}
	draft.Mark = draft.mark()
	if draft.Tested != nil && draft.Tested.Mark == markOnSaving {
		draft.Tested = &reviews.Tested{Key: draft.Tested.Key, Mark: draft.Mark}
	}
	effect.Record = draft.Record
	for path := range old {
		if draft.files[path] == nil {
			effect.Delete = append(effect.Delete, store.Name(path))
		}
	}
	return effect, nil
}

// adopt makes a stored draft the review in use, and tells clients.
func (m *Manager) adopt(c *change) {
	old := cmp.Or(m.known(c.ID), &change{})
	m.guard(func() {
		m.changes[c.ID] = c
		if c.gone {
			delete(m.changes, c.ID)
		}
	})
	m.publish(c)
	if c.Source != reviews.Offer && old.Waiting != c.Waiting {
		m.Sessions.Refresh()
	}
}

func (m *Manager) publish(c *change) {
	if c != nil && c.files != nil {
		ext.ReviewChanged.Publish(m.Events, m.summary(c))
		// The board shows how a task's tests stand.
		if c.Tested != nil && len(m.Board.Now().Holding(c.ID)) > 0 {
			ext.BoardChanged.Publish(m.Events, ext.None{})
		}
	}
}

// take carries out a plan, which makes drafts the reviews in use. The caller holds the lock of the plan's checkout.
func (m *Manager) take(ctx context.Context, p *journal.Plan, drafts ...*change) error {
	p.Blobs = store.Blobs{}
	for _, draft := range drafts {
		effect, err := m.effectOf(draft, p.Blobs)
		if err != nil {
			return err
		}
		p.Then = append(p.Then, effect)
	}
	err := m.Journal.Take(ctx, p)
	if !p.Concluded {
		return err
	}
	for _, draft := range drafts {
		m.adopt(draft)
		if draft.gone {
			m.clearDesk(draft)
		}
	}
	if err != nil {
		return err
	}
	m.tellEditors(p.Checkout, p.Writes)
	m.lookSoon(ctx, p.Checkout)
	if err := errors.Join(m.noteHead(p.Checkout, p.Ref), m.noteInTurns(p.Checkout, nil, p.Writes...)); err != nil {
		m.Log.Error("cannot tell a turn of a step", zap.Error(err))
	}
	return nil
}

// Take carries out a plan that closes no review. fill completes it, under the lock of its checkout.
func (m *Manager) Take(ctx context.Context, p *journal.Plan, fill func() error) error {
	defer p.Checkout.HoldLong()()
	defer p.Close()
	if err := fill(); err != nil {
		return err
	}
	return m.take(ctx, p)
}

// planFor starts a plan that moves the lines of a review.
func planFor(c *change, kind ext.UndoKind, title string) *journal.Plan {
	return &journal.Plan{Step: journal.Step{Kind: kind, Title: title, Review: c.ID, Epoch: c.Epoch}, Checkout: c.at}
}
