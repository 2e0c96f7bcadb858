package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
)

// A turn is missed when it has ended and what it changed is not yet in its review, as after a crash or on a full disk.
// It is taken in before its review is used, and before another turn begins in its checkout.

// errNoStart marks a failure that trying again would not mend.
var errNoStart = errors.New("cannot read how the turn began")

// recoverTurns ends the turns that a crash cut short. The agent of a terminal session outlives us, so its turn goes on.
func (m *Manager) recoverTurns(ctx context.Context) error {
	records, err := turnRecords.All(m.Store)
	for _, record := range records {
		at, failed := m.Checkouts.At(ctx, record.Root)
		if failed != nil {
			err = errors.Join(err, failed)
			continue
		}
		m.Snapshots.Restart(record.Session, record.Moment)
		t := &Turn{turnRecord: record, m: m, at: at, source: cmp.Or(m.known(record.Session), &change{}).Source}
		t.ended = t.source != reviews.Terminal
		m.guard(func() {
			if t.ended {
				m.missed[t.Session] = t
			} else {
				m.turns[t.Session] = t
			}
		})
	}
	return errors.Join(err, m.takeInMissed(ctx, func(*Turn) bool { return true }))
}

// dropOldSnapshots takes out of the repository what schema version 1 kept there, once no turn is counted from that.
func (m *Manager) dropOldSnapshots(ctx context.Context) error {
	repo := git.Open(m.Checkouts.Main, nil)
	if !repo.HasOldSnapshots() {
		return nil
	}
	for _, t := range m.openTurns() {
		if !t.IsReleased() {
			continue
		}
		if err := t.checkpoint(ctx); err != nil || t.IsReleased() {
			return err
		}
	}
	return repo.DropOldSnapshots(ctx)
}

// miss keeps a turn whose last snapshot could not be taken in.
func (m *Manager) miss(t *Turn, why error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.turns, t.Session)
	delete(m.resting, t.Session)
	t.resting = false
	if errors.Is(why, errNoStart) {
		delete(m.missed, t.Session)
		m.Snapshots.Release(t.Session)
		return why
	}
	m.missed[t.Session] = t
	return fmt.Errorf("what %s changed is in your files, and comes into its review once this is mended: %w", t.Session, why)
}

func (m *Manager) takeInMissed(ctx context.Context, wanted func(*Turn) bool) (err error) {
	for _, t := range guarded(m, func() []*Turn { return slices.Collect(maps.Values(m.missed)) }) {
		if wanted(t) {
			err = errors.Join(err, t.takeInLate(context.WithoutCancel(ctx)))
		}
	}
	return err
}

func (t *Turn) takeInLate(ctx context.Context) error {
	m := t.m
	t.capturing.Lock()
	defer t.capturing.Unlock()
	if guarded(m, func() bool { return m.missed[t.Session] != t }) {
		return nil
	}
	if err := t.capture(ctx, "", always); err != nil {
		return m.miss(t, err)
	}
	m.guard(func() { delete(m.missed, t.Session) })
	return nil
}

// openTurns are those that are to be told of changes that are not their agents'.
func (m *Manager) openTurns() []*Turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	open := slices.AppendSeq(slices.Collect(maps.Values(m.turns)), maps.Values(m.missed))
	return slices.AppendSeq(open, maps.Values(m.resting))
}

func (m *Manager) hasOpenTurn(session string) bool {
	return guarded(m, func() bool { return m.turns[session] != nil || m.missed[session] != nil })
}
