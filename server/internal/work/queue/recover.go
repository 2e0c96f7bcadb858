package queue

import (
	"errors"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
)

// Start picks up where the last daemon left off. The journal, reviews and sessions have recovered by then.
func (m *Manager) Start() error {
	tasks := m.Board.Now().Tasks
	if len(tasks) == 0 {
		return nil
	}
	m.work.Go(func() { m.pruning.Do(m.prune) })
	// A session's lock comes before the store's.
	held := map[string]bool{}
	for _, t := range tasks {
		s, missing := m.Sessions.Get(t.Run.Session)
		held[t.ID] = missing == nil && s.Task() == t.ID
	}
	return m.Edit(m.ctx, "task/recover", func(e *Edit) error {
		for _, t := range tasks {
			switch {
			case t.State == ext.TaskRunning && e.WorkerOf(t) != "":
				e.launch(t.ID, (*runner).runAway)
			case t.State == ext.TaskRunning:
				e.launch(t.ID, (*runner).recover)
			case t.Run.Due:
				e.launch(t.ID, (*runner).landDue)
			case t.Closed() && held[t.ID]:
				e.heed(t)
			}
		}
		return nil
	})
}

// LetGo comes before Start in a copy of a repository. The original goes on with its queues, and has their worktrees.
func (m *Manager) LetGo(original string) error {
	return m.Board.Edit(m.ctx, "task/copied", func(e *board.Edit) (err error) {
		for id, lane := range e.Lanes() {
			q := e.Queue(id).Resumed()
			q.Paused, q.Why = true, "this is a copy of "+original+", where the queue goes on"
			e.PutQueue(q)
			for _, t := range lane {
				e.Amend(t.ID, func(t *task.Task) { t.Wanted, t.Run.Due = false, false })
				if t.State == ext.TaskRunning && !t.Run.Here {
					why := "It was running in " + original + " when this copy was made, and what that turn did is only there."
					err = errors.Join(err, e.Apply(t.ID, task.Failed{Why: why}))
				}
			}
		}
		return err
	})
}

// recover stores what an interrupted task has done. A turn that was cut short waits for the user; anything else goes on.
func (r *runner) recover() (ending, error) {
	t := r.task()
	if err := r.takeSite(); err != nil {
		return nil, err
	}
	s, err := r.m.Sessions.Get(t.Run.Session)
	if err == nil && t.Run.Turn > 0 && s.View().State == ext.SessionInterrupted {
		kept := "Its work so far is kept."
		if !r.site.holds(t) {
			kept = "Its worktree is gone, with what it did in that turn."
		}
		return r.asking(ext.AskResume, "Lanehand stopped while the agent was working. "+kept), nil
	}
	neverSent := err == nil && t.Run.Turn >= s.NextTurn().Turn
	return func(e *Edit) error {
		e.Amend(r.id, func(t *task.Task) {
			if neverSent {
				t.Run.Messages = slices.Insert(slices.Clone(t.Run.Messages), 0, t.Run.Prompt)
			}
			t.Run.Prompt, t.Run.Turn = "", 0
		})
		return e.Apply(r.id, task.Requeued{Wanted: true})
	}, nil
}
