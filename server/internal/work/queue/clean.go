package queue

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Clean removes the worktrees, and the commits of tasks that are done. It refuses while any task's work has not landed.
func (m *Manager) Clean(ctx context.Context) (removed int, err error) {
	board, _ := m.Board()
	for _, t := range board.Tasks {
		if !slices.Contains([]ext.TaskState{ext.TaskDraft, ext.TaskReady, ext.TaskDone, ext.TaskDismissed}, t.State) {
			return 0, ext.Errorf(ext.Conflict, "%s has not landed (%s); commit or dismiss it first", t.ID, t.State)
		}
	}
	for _, name := range m.Worktrees.Names() {
		if err := m.removeWorktree(ctx, name); err != nil {
			return removed, err
		}
		removed++
	}
	return removed, m.unpin(ctx, board, func(t *task.Task) bool { return t.State == ext.TaskDone })
}

// pinnedFor is how long a landed task's own commits are kept, for undoing the landing.
const pinnedFor = 7 * 24 * time.Hour

func (m *Manager) prunePins() {
	board, _ := m.Board()
	err := m.unpin(m.ctx, board, func(t *task.Task) bool {
		return t.State == ext.TaskDone && time.Since(time.UnixMilli(t.Result.Finished)) > pinnedFor
	})
	if err != nil && m.ctx.Err() == nil {
		m.Log.Warn("cannot prune the commits of old tasks", zap.Error(err))
	}
}

func (m *Manager) unpin(ctx context.Context, board *task.Board, over func(*task.Task) bool) error {
	if m.Place.Private {
		return nil
	}
	return m.repo(ctx).Unpin(ctx, "tasks/", func(pin string) bool {
		t := board.Task(strings.TrimSuffix(strings.TrimPrefix(pin, "tasks/"), "-before"))
		return t == nil || !over(t)
	})
}
