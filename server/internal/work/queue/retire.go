package queue

import (
	"context"
	"errors"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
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
		err := m.keepReviewed(ctx, m.task(t.ID))
		if err == nil {
			err = m.Checkouts.Withdraw(ctx, t.ID)
		}
		if s, missing := m.Sessions.Get(t.Run.Session); missing == nil && !shared {
			err = errors.Join(err, s.EndTask(ctx))
		}
		if err != nil && m.ctx.Err() == nil {
			m.Log.Warn("cannot put a task away", zap.String("task", t.ID), zap.Error(err))
		}
	})
}

// keepReviewed stores what verdicts and the reviewer's edits made of a task, for an undo and for those that build on it.
func (m *Manager) keepReviewed(ctx context.Context, t *task.Task) error {
	tree, err := m.Checkouts.Reviewed(ctx, t.ID)
	if err != nil || tree == "" {
		return err
	}
	// Work that was rejected whole stays as the agent left it, like any that is dismissed.
	if base, _ := m.repo(ctx).Resolve(ctx, t.Run.Base+"^{tree}"); base == tree && t.State == ext.TaskDismissed {
		return nil
	}
	commit, err := m.repo(ctx).Note(ctx, tree, t.Run.Head, t.ID+" as it was reviewed")
	if err == nil {
		err = m.repo(ctx).Pin(ctx, map[string]string{pinOf(t.ID): commit})
	}
	if err != nil {
		return err
	}
	return m.change(ctx, "task/reviewed", t.ID, func(t *task.Task) { t.Run.Reviewed = commit })
}

func (m *Manager) reusedIn(queue string) bool {
	for _, t := range m.board.Lanes()[queue] {
		if t.Run.Session == "" && reuses(t) {
			return true
		}
	}
	return false
}
