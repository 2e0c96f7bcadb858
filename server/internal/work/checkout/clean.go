package checkout

import (
	"context"
	"errors"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
)

// Clean runs others, and then lets go of every snapshot. It does neither while a turn runs or a review is open.
func (m *Manager) Clean(ctx context.Context, others func() error) error {
	// The list follows the disk, which closes the reviews of work that was committed by hand.
	if _, err := m.List(ctx); err != nil {
		return err
	}
	unlock := m.lock()
	err := m.unfinished()
	if unlock(); err == nil {
		err = others()
	}
	if err != nil {
		return err
	}
	here, err := m.callersSite(ctx)
	if err != nil {
		return err
	}
	defer m.lock()()
	if err := m.unfinished(); err != nil {
		return err
	}
	return errors.Join(here.camera.Reset(here.repo(ctx)), here.repo(ctx).DropSnapshots(ctx))
}

func (m *Manager) unfinished() error {
	if len(m.openTurns()) > 0 {
		return ext.Errorf(ext.Conflict, "an agent is at work; wait for it, or cancel it")
	}
	for _, id := range slices.Sorted(maps.Keys(m.changes)) {
		if c := m.changes[id]; c.Waiting > 0 && c.Desk == nil && !c.isGone() {
			return ext.Errorf(ext.Conflict, "%s has changes that wait for review; finish that first", id)
		}
	}
	return nil
}
