package checkout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A turn is missed when it has ended and what it changed is not yet in its review, as after a crash or on a full disk.
// It is taken in before its review is used, and before another turn begins in its checkout.

// errNoStart marks a failure that trying again would not mend.
var errNoStart = errors.New("cannot read how the turn began")

// recoverTurns ends the turns that a crash cut short. The agent of a terminal session outlives us, so its turn goes on.
func (m *Manager) recoverTurns(ctx context.Context) error {
	records, err := turnRecords.All(m.Store)
	for _, record := range records {
		s, failed := m.site(ctx, record.Root)
		if t := (&Turn{m: m, turnRecord: record, site: s, ended: !record.Watched}); failed == nil && t.Watched {
			m.turns[t.Session] = t
		} else if failed == nil {
			m.missed[t.Session] = t
		}
		err = errors.Join(err, failed)
	}
	return errors.Join(err, m.takeInMissed(ctx, func(*Turn) bool { return true }))
}

// miss keeps a turn whose last snapshot could not be taken in.
func (m *Manager) miss(t *Turn, why error) error {
	defer m.lock()()
	delete(m.turns, t.Session)
	if errors.Is(why, errNoStart) {
		delete(m.missed, t.Session)
		return why
	}
	m.missed[t.Session] = t
	return fmt.Errorf("what %s changed is in your files, and comes into its review once this is mended: %w", t.Session, why)
}

func (m *Manager) takeInMissed(ctx context.Context, wanted func(*Turn) bool) (err error) {
	m.mu.Lock()
	turns := slices.Collect(maps.Values(m.missed))
	m.mu.Unlock()
	for _, t := range turns {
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
	m.mu.Lock()
	missed := m.missed[t.Session] == t
	m.mu.Unlock()
	if !missed {
		return nil
	}
	if err := t.capture(ctx, ""); err != nil {
		return m.miss(t, err)
	}
	defer m.lock()()
	delete(m.missed, t.Session)
	return nil
}

// openTurns are those under way and those missed. The caller holds the lock.
func (m *Manager) openTurns() []*Turn {
	return slices.AppendSeq(slices.Collect(maps.Values(m.turns)), maps.Values(m.missed))
}
