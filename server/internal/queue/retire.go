package queue

import (
	"errors"

	"go.uber.org/zap"

	"lanehand/server/internal/task"
)

// retire puts away what a closed task no longer needs. The caller holds mu.
func (m *Manager) retire(t *task.Task) {
	ctx, last := m.onBehalfOf(t), m.board.Queue(t.Queue)
	delete(m.callers, t.ID)
	if t.Run.Session == "" || m.ctx.Err() != nil {
		return
	}
	shared := workedOnBy(m.board, t.Run.Session) != nil || last != nil && last.Session == t.Run.Session && m.reusedIn(last.ID)
	m.work.Go(func() {
		defer m.pruning.Do(m.prunePins)
		defer m.hold(t.ID)()
		if !m.task(t.ID).Closed() {
			return
		}
		err := m.Checkouts.Withdraw(ctx, t.ID)
		if s, missing := m.Sessions.Get(t.Run.Session); missing == nil && !shared {
			err = errors.Join(err, s.EndTask(ctx))
		}
		if err != nil && m.ctx.Err() == nil {
			m.Log.Warn("cannot put a task away", zap.String("task", t.ID), zap.Error(err))
		}
	})
}

func (m *Manager) reusedIn(queue string) bool {
	for _, t := range m.board.Lanes()[queue] {
		if t.Run.Session == "" && reuses(t) {
			return true
		}
	}
	return false
}
