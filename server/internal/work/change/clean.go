package change

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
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
	return m.Snapshots.Drop(ctx, at)
}

func (m *Manager) unfinished() error {
	if len(m.openTurns()) > 0 || m.Sessions.Busy() {
		return ext.Errorf(ext.Conflict, "an agent is at work; wait for it, or cancel it")
	}
	for _, c := range m.all() {
		if c.Waiting > 0 && c.Source != reviews.Offer && !c.isGone() {
			return ext.Errorf(ext.Conflict, "%s has changes that wait for review; finish that first", c.ID)
		}
	}
	return nil
}

// tidyAfter lets go of what a finished review no longer needs. The caller holds the checkout's lock.
func (m *Manager) tidyAfter(ctx context.Context, c *change) {
	defer m.prune(ctx)
	if c.Source == reviews.Offer || c.Source == reviews.Uncommitted || m.hasOpenTurn(c.ID) {
		return
	}
	if err := m.Snapshots.Release(ctx, c.at, c.ID); err != nil {
		m.Log.Warn("cannot let go of snapshots", zap.Error(err))
	}
}

// prune removes old steps, and the bytes that nothing refers to.
func (m *Manager) prune(ctx context.Context) {
	m.pruning.Do(func() {
		if err := m.Store.Update(ctx, "prune", m.pruneStore); err != nil {
			m.Log.Warn("cannot prune", zap.Error(err))
		}
	})
}

func (m *Manager) pruneStore(tx *store.Tx) error {
	used := map[string]bool{}
	files, err1 := reviews.Files.All(tx)
	turns, err2 := turnRecords.All(tx)
	if err := errors.Join(err1, err2, journal.Prune(tx, used)); err != nil {
		return err
	}
	for _, f := range files {
		used[f.Blob] = true
	}
	for _, t := range turns {
		journal.MarkUsed(t.Others, used)
	}
	for _, t := range m.openTurns() {
		m.guard(func() { journal.MarkUsed(t.Others, used) })
	}
	tested := map[string]bool{}
	for _, c := range m.all() {
		tested[cmp.Or(c.Tested, &reviews.Tested{}).Key] = true
	}
	return cmp.Or(tx.KeepBlobs(used), m.Evidence.Prune(tx, tested))
}

// pruneSnapshots lets go of those of work that was finished by other means, such as a commit by hand.
func (m *Manager) pruneSnapshots(ctx context.Context) error {
	if len(m.all()) == 0 {
		return nil
	}
	return m.Snapshots.Prune(ctx, m.Checkouts.Main, func(session string) bool {
		_, ended := turnRecords.Get(m.Store, session)
		c := m.known(session)
		return !errors.Is(ended, store.ErrMissing) || c == nil || c.Waiting > 0
	})
}
