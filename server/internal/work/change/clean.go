package change

import (
	"cmp"
	"context"
	"errors"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// Clean runs others, and then lets go of every snapshot. It does neither while a turn runs or a review is open.
func (m *Manager) Clean(ctx context.Context, others func() error) error {
	at, err := m.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err != nil {
		return err
	}
	// A look follows the disk, which closes the reviews of work that was committed by hand.
	if _, err := m.look(ctx, at); err != nil {
		return err
	}
	if err := m.unfinished(); err != nil {
		return err
	}
	if err := others(); err != nil {
		return err
	}
	defer at.Hold()()
	if err := m.unfinished(); err != nil {
		return err
	}
	if err := errors.Join(m.Snapshots.Drop(ctx), m.Checkouts.Main.PruneOwnObjects(0)); err != nil {
		return err
	}
	return m.pruneStore(ctx)
}

func (m *Manager) unfinished() error {
	if guarded(m, func() bool { return len(m.turns)+len(m.missed) > 0 }) || m.Sessions.Busy() {
		return ext.Errorf(ext.Conflict, "an agent is at work; wait for it, or cancel it")
	}
	for _, c := range m.all() {
		if c.Waiting > 0 && c.Source != reviews.Offer && !c.isGone() {
			return ext.Errorf(ext.Conflict, "%s has changes that wait for review; finish that first", c.ID)
		}
	}
	return nil
}

// Prune removes, now and then, old steps and the bytes that nothing refers to.
func (m *Manager) Prune(ctx context.Context) (err error) {
	m.pruning.Do(func() { err = errors.Join(m.pruneStore(ctx), m.Checkouts.Main.PruneOwnObjects(git.OwnObjectsLast)) })
	return err
}

func (m *Manager) pruneStore(ctx context.Context) error {
	return m.Snapshots.Prune(func(used map[string]bool, forget func(*store.Tx) error) error {
		return m.Store.Update(ctx, "prune", func(tx *store.Tx) error { return errors.Join(forget(tx), m.keepOnly(tx, used)) })
	})
}

// keepOnly adds to used the blobs that reviews, turns, steps and tasks need, and removes the rest.
func (m *Manager) keepOnly(tx *store.Tx, used map[string]bool) error {
	files, err1 := reviews.Files.All(tx)
	turns, err2 := turnRecords.All(tx)
	if err := errors.Join(err1, err2, journal.Prune(tx, used)); err != nil {
		return err
	}
	for _, f := range files {
		f.MarkUsed(used)
	}
	for _, t := range turns {
		journal.MarkUsed(t.Others, used)
	}
	for _, t := range m.openTurns() {
		m.guard(func() { journal.MarkUsed(t.Others, used) })
	}
	markBeside(m.Board.Now().Tasks, used)
	tested := map[string]bool{}
	for _, c := range m.all() {
		tested[cmp.Or(c.Tested, &reviews.Tested{}).Key] = true
	}
	return cmp.Or(tx.KeepBlobs(used), m.Evidence.Prune(tx, tested))
}
