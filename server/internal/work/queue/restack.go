package queue

import (
	"cmp"
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Restack brings the reviews of tasks up to date, and then moves the tasks in review that stand on any of them.
func (m *Manager) Restack(ctx context.Context, ids ...string) {
	ctx = context.WithoutCancel(ctx)
	for _, id := range ids {
		m.warn("cannot bring the review of "+id+" up to date", m.Changes.Follow(ctx, id))
	}
	m.restack(ctx, m.Board.Now().Over(ids...))
}

// restack moves tasks in review, in order, to the tips of their branches and all that they stand on.
func (m *Manager) restack(ctx context.Context, tasks []*task.Task) {
	branches := map[string][]string{}
	for _, t := range tasks {
		branches[t.Origin.Ref] = append(branches[t.Origin.Ref], t.ID)
	}
	for ref, over := range branches {
		release, _ := m.stacks.Take(ctx, ref)
		s := m.stacker(ctx)
		for _, id := range over {
			m.warn("cannot restack "+id, cmp.Or(s.restack(id), m.Changes.Follow(ctx, id)))
		}
		release()
	}
}

// restack leaves a task that does not fit where it is, and says so. Committing it then makes that a question.
func (s *stacker) restack(id string) error {
	movable := func(t *task.Task) bool {
		return t.State == ext.TaskReview && t.Landing == "" && !t.Run.Due && !t.Run.Here
	}
	before := s.m.task(id)
	if !movable(before) {
		return nil
	}
	p, err := s.placeBase(before)
	if err != nil || p.clash != nil || p.base == before.Run.Base && (before.Detail == "" || before.Idle()) {
		return err
	}
	return s.m.Changes.WithReviewed(s.ctx, id, func(t *task.Task, reviewed string) error {
		if !movable(t) || t.Run.Head != before.Run.Head {
			return nil
		}
		work, err := s.carry(t, t.Run.Base, t.Run.Head, reviewed, p.base)
		if err != nil {
			return err
		}
		if len(work.conflicts) > 0 {
			return s.m.apply(s.ctx, "task/restack", id, task.Unfit{Why: s.conflictText(id, p.base, work.conflicts)})
		}
		if err := s.pin(t, work.commit); err != nil {
			return err
		}
		moved := task.Restacked{Base: p.base, Head: work.commit, Stack: p.stack, Dismissed: s.m.Board.Now().Dismissed(t)}
		return s.m.apply(s.ctx, "task/restack", id, moved)
	})
}
