package queue

import (
	"context"
	"errors"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Clean removes the worktrees, and the commits of tasks that are done. It refuses while any task's work has not landed.
func (m *Manager) Clean(ctx context.Context) (cleaned ext.Cleaned, err error) {
	for _, t := range m.Board.Now().Tasks {
		if !t.Closed() && !t.Is(ext.TaskDraft, ext.TaskReady) {
			return cleaned, ext.Errorf(ext.Conflict, "%s is not committed (%s); commit or dismiss it first", t.ID, t.State)
		}
	}
	for _, name := range m.Spaces.Worktrees.Names() {
		notes, err := m.removeWorktree(ctx, name)
		if err != nil {
			return cleaned, err
		}
		cleaned.Worktrees++
		cleaned.Notes = append(cleaned.Notes, notes...)
	}
	return cleaned, m.unpin(ctx, 0)
}

const (
	// pinnedFor is how long a landed task's own commits are kept, for undoing the landing.
	pinnedFor = 7 * 24 * time.Hour
	// triedFor is how long the folder of `task open` outlasts its task, since a program may still run there.
	triedFor = 24 * time.Hour
)

func (m *Manager) prune() {
	err := m.unpin(m.ctx, pinnedFor)
	for _, name := range m.Spaces.Worktrees.Names() {
		id, tried := strings.CutPrefix(name, tryTree)
		if t := m.task(strings.ToUpper(id)); tried && t != nil && closedFor(t, triedFor) {
			_, failed := m.removeWorktree(m.ctx, name)
			err = errors.Join(err, failed)
		}
	}
	m.warn("cannot prune what old tasks left", err)
}

func closedFor(t *task.Task, age time.Duration) bool {
	return t.Closed() && t.Landing == "" && time.Since(time.UnixMilli(t.Result.Finished)) >= age
}

// unpin lets go of the commits of tasks that have been done for so long.
func (m *Manager) unpin(ctx context.Context, age time.Duration) error {
	if m.Spaces.Place.Private {
		return nil
	}
	return m.repo(ctx).Unpin(ctx, "tasks/", func(pin string) bool {
		t := m.pinned(pin)
		return t == nil || t.State != ext.TaskDone || !closedFor(t, age)
	})
}

// pinned returns the task that a pin under tasks/ belongs to, or nil.
func (m *Manager) pinned(pin string) *task.Task {
	return m.task(strings.TrimSuffix(strings.TrimPrefix(pin, "tasks/"), "-before"))
}
