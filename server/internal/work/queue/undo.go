package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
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
		err = errors.Join(err, m.followUndo(ctx, t))
	}
	return err
}

func (m *Manager) followUndo(ctx context.Context, t *task.Task) error {
	defer m.Restack(ctx, t.ID)
	defer m.hold(t.ID)()
	if !t.Closed() {
		return m.change(ctx, "task/redo", t.ID, func(t *task.Task) {
			t.State, t.Result.Commit, t.Run.Undone = ext.TaskDone, cmp.Or(t.Run.Undone, t.Result.Commit), ""
		})
	}
	t = m.task(t.ID)
	run, commit := t.Run, t.Result.Commit
	if tip, _ := m.repo(ctx).Resolve(ctx, t.Origin.Ref); commit != "" && !m.contains(ctx, tip, commit) {
		run.Undone, commit = commit, ""
	}
	if !run.Here {
		if offered, err := m.offerAgain(ctx, t, &run); err != nil || !offered {
			return err
		}
	}
	over := m.builtOn(ctx, t, run.Undone)
	return m.Edit(ctx, "task/undo", func(e *Edit) error {
		if e.Queue(t.Queue) == nil {
			e.PutQueue(task.Queue{ID: t.Queue, Here: t.Run.Here})
		}
		e.Change(e.Task(t.ID), func(t *task.Task) {
			t.State, t.Run, t.Result.Commit, t.Result.Finished = ext.TaskReview, run, commit, 0
		})
		for _, id := range over {
			e.Change(e.Task(id), func(later *task.Task) { later.Run.Stack = append(slices.Clone(later.Run.Stack), t.ID) })
		}
		return nil
	})
}

// offerAgain brings a task's review back as it was left. If the task's own commits have been let go, or the agent landed
// all of it, the undone commit stands in. With neither there is nothing to offer.
func (m *Manager) offerAgain(ctx context.Context, t *task.Task, run *task.Run) (offered bool, err error) {
	repo := m.repo(ctx)
	if last, _ := repo.Resolve(ctx, cmp.Or(run.Reviewed, run.Head)+"^{commit}"); last == "" || run.Base == run.Head {
		if run.Undone == "" {
			return false, nil
		}
		if run.Base, err = repo.Resolve(ctx, run.Undone+"^"); err != nil {
			return false, err
		}
		run.Head, run.Reviewed = run.Undone, ""
	}
	if err := repo.Pin(ctx, map[string]string{pinOf(t.ID): cmp.Or(run.Reviewed, run.Head)}); err != nil {
		return false, err
	}
	offer := offerOf(t, run.Base, run.Head, t.Result.Summary)
	offer.Reviewed, run.Reviewed, run.Offered = run.Reviewed, "", true
	return true, m.Checkouts.Offer(ctx, offer)
}

// builtOn lists the open tasks that stand on a task by way of its commit.
func (m *Manager) builtOn(ctx context.Context, t *task.Task, commit string) (ids []string) {
	board, _ := m.Board()
	for _, later := range board.Tasks {
		if commit != "" && !later.Closed() && later.HasChange() && later.Run.Order > t.Run.Order &&
			!slices.Contains(later.Run.Stack, t.ID) && m.contains(ctx, later.Run.Base, commit) {
			ids = append(ids, later.ID)
		}
	}
	return ids
}

func (m *Manager) contains(ctx context.Context, tip, commit string) bool {
	found, _ := m.repo(ctx).Contains(ctx, tip, commit)
	return found
}
