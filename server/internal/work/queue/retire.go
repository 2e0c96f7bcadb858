package queue

import (
	"context"
	"errors"
	"slices"

	"lanehand/server/internal/rules/task"
)

// retire puts away the session and the desk of a closed task, in the background.
func (m *Manager) retire(t *task.Task) {
	ctx := m.onBehalfOf(t)
	m.mu.Lock()
	delete(m.callers, t.ID)
	m.mu.Unlock()
	if t.Run.Session == "" || m.ctx.Err() != nil {
		return
	}
	m.work.Go(func() {
		defer m.pruning.Do(m.prune)
		m.warn("cannot put "+t.ID+" away", errors.Join(m.Changes.Follow(ctx, t.ID), m.endSession(ctx, t.ID)))
	})
}

// endSession leaves alone a session that another task has, or is to have.
func (m *Manager) endSession(ctx context.Context, id string) error {
	defer m.holdRun(id)()
	tasks := m.Board.Now()
	t := tasks.Task(id)
	s, err := m.Sessions.Get(t.Run.Session)
	if err != nil || s.Task() == "" || tasks.WorkedOnBy(s.ID()) != nil {
		return err
	}
	reused := slices.ContainsFunc(tasks.Lanes()[t.Queue], func(next *task.Task) bool { return next.Run.Session == "" && next.Reuses() })
	if reused && tasks.Queue(t.Queue).Session == s.ID() {
		return nil
	}
	return s.EndTask(ctx)
}
