package queue

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// Start picks up where the last daemon left off. Checkouts and sessions have recovered by then.
func (m *Manager) Start() error {
	board, _ := m.Board()
	if len(board.Tasks) == 0 {
		return nil
	}
	landed := map[string]bool{}
	for _, t := range board.Tasks {
		landed[t.ID] = m.hasLanded(m.ctx, t)
	}
	m.work.Go(func() { m.pruning.Do(m.prunePins) })
	defer m.work.Go(func() { _ = m.FollowUndo(m.ctx) })
	return m.Edit(m.ctx, "task/recover", func(e *Edit) error {
		for _, t := range e.Tasks {
			if landed[t.ID] {
				e.Change(t, func(t *task.Task) { t.State, t.Result.Commit, t.Run.Landing = ext.TaskDone, t.Run.Landing, "" })
			} else if t.State == ext.TaskRunning {
				e.afterwards = append(e.afterwards, func() { m.launch(t, (*runner).recover) })
			}
		}
		return nil
	})
}

// hasLanded reports whether an open task's commit is on its branch, which a crash or a full disk kept us from recording.
func (m *Manager) hasLanded(ctx context.Context, t *task.Task) bool {
	if t.Run.Landing == "" || t.Closed() {
		return false
	}
	tip, _ := m.repo(ctx).Resolve(ctx, t.Origin.Ref)
	return m.contains(ctx, tip, t.Run.Landing)
}

// longestRetry bounds the pause between attempts to record something.
const longestRetry = 5 * time.Second

// insist records what has happened already. After a failure it tells the user, and goes on trying until Stop.
func (m *Manager) insist(what string, record func() error) error {
	err := record()
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the board does not show %s until this is mended: %w", what, err)
	m.Log.Error("cannot change the board", zap.Error(err))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return err
	}
	ext.Notified.Publish(m.Events, ext.Notice{Level: ext.LevelError, Text: err.Error()})
	m.work.Go(func() {
		for pause := 50 * time.Millisecond; m.ctx.Err() == nil; pause = min(2*pause, longestRetry) {
			select {
			case <-time.After(pause):
			case <-m.ctx.Done():
			}
			if record() == nil {
				return
			}
		}
	})
	return err
}

// recover stores what an interrupted task has done. A turn that was cut short waits for the user; anything else goes on.
func (r *runner) recover() (ending, error) {
	t := r.task()
	if !t.Run.Here {
		if err := r.takeWorktree(); err != nil {
			return nil, err
		}
	}
	s, err := r.m.Sessions.Get(t.Run.Session)
	if err == nil && t.Run.Turn > 0 && s.View().State == ext.SessionInterrupted {
		return asking(ext.AskResume, "Lanehand stopped while the agent was working. Its work so far is kept."), nil
	}
	neverSent := err == nil && t.Run.Turn >= s.NextTurn().Turn
	return func(e *Edit, t *task.Task) {
		e.Change(t, func(t *task.Task) {
			if t.SendBack(); neverSent {
				t.Run.Messages = slices.Insert(slices.Clone(t.Run.Messages), 0, t.Run.Prompt)
			}
			t.Run.Prompt, t.Run.Turn = "", 0
		})
	}, nil
}
