package queue

import (
	"cmp"
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/task"
)

// undoing is held, ahead of any task, while the board follows an undo.
const undoing = "(undo)"

// FollowUndo takes a task back to review when its landing has been undone, and to done when that has been undone in turn.
func (m *Manager) FollowUndo(ctx context.Context) error {
	return m.insist("what was undone", func() error { return m.followSteps(context.WithoutCancel(ctx)) })
}

func (m *Manager) followSteps(ctx context.Context) error {
	defer m.hold(undoing)()
	steps, err := m.Checkouts.Steps(ctx)
	if err != nil {
		return err
	}
	undone := map[string]bool{}
	for _, step := range steps {
		undone[step.ID] = step.Undone
	}
	board, _ := m.Board()
	for _, t := range board.Tasks {
		isUndone, known := undone[t.Run.Step]
		if !known || isUndone != t.Closed() || !isUndone && t.State != ext.TaskReview {
			continue
		}
		if err := m.followUndo(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) followUndo(ctx context.Context, t *task.Task) error {
	defer m.Restack(ctx, t.ID)
	defer m.hold(t.ID)()
	if !t.Closed() {
		return m.change(ctx, "task/redo", t.ID, func(t *task.Task) {
			t.State, t.Result.Commit, t.Run.Landing = ext.TaskDone, cmp.Or(t.Run.Landing, t.Result.Commit), ""
		})
	}
	if t = m.task(t.ID); !t.Run.Here {
		offer := offerOf(t, t.Run.Base, t.Run.Head, t.Result.Summary)
		offer.Reviewed = t.Run.Reviewed
		if err := m.Checkouts.Offer(ctx, offer); err != nil {
			return err
		}
	}
	// A commit that has left the branch is no longer the task's result, but a redo may land it again.
	undone := *t
	undone.State, undone.Run.Landing = ext.TaskReview, t.Result.Commit
	gone := !m.hasLanded(ctx, &undone)
	return m.Edit(ctx, "task/undo", func(e *Edit) error {
		if e.Queue(t.Queue) == nil {
			e.PutQueue(task.Queue{ID: t.Queue, Here: t.Run.Here})
		}
		e.Change(e.Task(t.ID), func(t *task.Task) {
			if t.State, t.Result.Finished, t.Run.Reviewed = ext.TaskReview, 0, ""; gone {
				t.Run.Landing, t.Result.Commit = t.Result.Commit, ""
			}
		})
		return nil
	})
}
