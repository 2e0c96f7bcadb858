package queue

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
)

// Restack brings the reviews of tasks up to date, and then moves the tasks in review that stand on any of them.
func (m *Manager) Restack(ctx context.Context, ids ...string) {
	ctx = context.WithoutCancel(ctx)
	for _, id := range ids {
		m.warn("cannot bring the review of "+id+" up to date", m.Changes.Follow(ctx, id))
	}
	branches := map[string][]string{}
	for _, t := range m.Board.Now().Over(ids...) {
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
			return s.m.apply(s.ctx, "task/restack", id, task.Unfit{Why: conflictText(s.m.Board.Now(), id, work.conflicts)})
		}
		if err := s.pin(t, work.commit); err != nil {
			return err
		}
		moved := task.Restacked{Base: p.base, Head: work.commit, Stack: p.stack, Dismissed: s.m.Board.Now().Dismissed(t)}
		return s.m.apply(s.ctx, "task/restack", id, moved)
	})
}

// conflict has a task in review wait for the user to send it back. It is then reworked on top of the stack.
func (e *Edit) conflict(id string, stack, paths []string) error {
	if err := e.ask(id, ext.AskConflict, conflictText(e.Board, id, paths)); err != nil {
		return err
	}
	e.Amend(id, func(t *task.Task) { t.StandOn(stack...) })
	return nil
}

func conflictText(tasks *task.Board, id string, paths []string) string {
	if needed := tasks.Dismissed(tasks.Task(id)); len(needed) > 0 {
		return fmt.Sprintf("%s needs %s, which you dismissed: it changes that work in %s.",
			id, strings.Join(needed, ", "), prompt.Listed(paths))
	}
	return fmt.Sprintf("%s conflicts with newer work in %s.", id, prompt.Listed(paths))
}
