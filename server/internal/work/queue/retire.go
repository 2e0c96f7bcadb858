package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// retire puts away the session and the desk of a closed task, in the background.
func (m *Manager) retire(t *task.Task) {
	ctx := m.onBehalfOf(t)
	m.mu.Lock()
	delete(m.callers, t.ID)
	m.mu.Unlock()
	if q := m.Board.Now().Queue(t.Queue); q != nil && q.Worker != "" && m.ctx.Err() == nil {
		m.work.Go(func() {
			origin, _ := m.originOf(ctx, t)
			m.relieve(ctx, origin, *q)
		})
	}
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

// keepBeside writes out the part of a dismissed task's work that its commit does not hold.
func (m *Manager) keepBeside(ctx context.Context, t *task.Task) error {
	notes, err := m.setBesideAside(ctx, t)
	if err != nil || len(notes) == 0 {
		return err
	}
	return m.tell(ctx, t.ID, notes)
}

// setBesideAside returns a note that says where they are.
func (m *Manager) setBesideAside(ctx context.Context, t *task.Task) (notes []string, err error) {
	beside, err := m.Changes.Beside(ctx, t)
	if err != nil || len(beside) == 0 {
		return nil, err
	}
	files := git.Files{}
	for _, change := range beside {
		files[change.Path] = change.After
	}
	id := t.ID
	if t.Guest != nil {
		id = t.Guest.Brief.ID
	}
	folder, err := checkout.SetAside(m.Spaces.Place, id, files)
	listed := prompt.Listed(slices.Sorted(maps.Keys(files)))
	return []string{fmt.Sprintf("What %s did to %s is in no commit. It is kept in %s.", id, listed, folder)}, err
}
