package queue

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"lanehand/server/internal/rules/task"
)

// rehome gives a task to the main checkout once the linked worktree that it was queued from has been removed.
// Its branch stays the same. The caller holds the task.
func (m *Manager) rehome(ctx context.Context, id string) error {
	t := m.task(id)
	if _, err := os.Stat(t.Origin.Root); t.Run.Here || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if t.Run.Offered && !t.Closed() {
		offer := offerOf(t, t.Run.Base, t.Run.Head, "")
		offer.Origin = m.Place.Root
		if err := m.Checkouts.Offer(ctx, offer); err != nil {
			return err
		}
	}
	return m.change(ctx, "task/rehome", id, func(t *task.Task) {
		t.Note("The checkout " + t.Origin.Root + " is gone, so the task now belongs to " + m.Place.Root + ".")
		t.Origin.Root = m.Place.Root
	})
}
