package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

// Edit is a change to the board under way. It is stored whole or not at all.
type Edit struct {
	*task.Board
	Tx *store.Tx

	m      *Manager
	caller ext.Caller
	err    error
	// afterwards runs under the lock once the edit is stored.
	afterwards []func()
}

// Edit changes the board for the caller in ctx, and starts whatever that lets start.
func (m *Manager) Edit(ctx context.Context, operation string, change func(*Edit) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := &Edit{Board: m.board.Clone(), m: m, caller: ext.CallerOf(ctx)}
	var starting []*task.Task
	err := m.Store.Update(ctx, operation, func(tx *store.Tx) error {
		e.Tx = tx
		if err := change(e); err != nil {
			return err
		}
		starting = e.startWhatMay()
		return e.err
	})
	if err != nil {
		return err
	}
	if m.board = e.Board; e.caller.Role == ext.RoleUser {
		m.user = e.caller
	}
	for _, then := range e.afterwards {
		then()
	}
	for _, t := range starting {
		m.launch(t, (*runner).run)
	}
	signal(&m.changed)
	signal(&m.looked)
	m.armResume()
	m.Questions.SetStanding(questionsOf(m.board))
	ext.BoardChanged.Publish(m.Events, ext.None{})
	return nil
}

// change is Edit for one task.
func (m *Manager) change(ctx context.Context, operation, id string, change func(*task.Task)) error {
	return m.Edit(ctx, operation, func(e *Edit) error {
		e.Change(e.Task(id), change)
		return nil
	})
}

// Change replaces a task with a changed copy, and returns that.
func (e *Edit) Change(old *task.Task, change func(*task.Task)) *task.Task {
	t := *old
	change(&t)
	if t.State != ext.TaskWaiting {
		t.Run.Question = nil
	}
	if t.State != old.State && t.Detail == old.Detail {
		t.Detail = ""
	}
	if t.Closed() && !old.Closed() {
		t.Result.Finished, t.Unseen = time.Now().UnixMilli(), false
		e.afterwards = append(e.afterwards, func() { e.m.retire(&t) })
	}
	e.Put(&t)
	e.err = errors.Join(e.err, taskRecords.Put(e.Tx, t.ID, &t))
	return &t
}

// PutGoal adds or replaces a goal.
func (e *Edit) PutGoal(goal task.Goal) {
	e.Goals = put(e.Goals, &goal, func(g *task.Goal) bool { return g.ID == goal.ID })
	e.err = errors.Join(e.err, goalRecords.Put(e.Tx, goal.ID, &goal))
}

// PutQueue adds or replaces a queue.
func (e *Edit) PutQueue(queue task.Queue) {
	e.Queues = put(e.Queues, &queue, func(q *task.Queue) bool { return q.ID == queue.ID })
	e.err = errors.Join(e.err, queueRecords.Put(e.Tx, queue.ID, &queue))
}

func put[T any](items []*T, item *T, same func(*T) bool) []*T {
	if at := slices.IndexFunc(items, same); at >= 0 {
		items[at] = item
		return items
	}
	return append(items, item)
}

func (e *Edit) startWhatMay() (starting []*task.Task) {
	m := e.m
	at := slices.IndexFunc(e.Tasks, func(t *task.Task) bool { return t.State == ext.TaskQueued })
	if at < 0 || m.ctx.Err() != nil {
		return nil
	}
	// Settings that cannot be read fail the task that starts, with the reason.
	ctx := m.onBehalfOf(e.Tasks[at])
	if loaded, err := m.settingsOf(ctx, e.Tasks[at].Origin); err == nil {
		m.limits = task.Limits{Running: loaded.Tasks.MaxRunning, InReview: loaded.Tasks.MaxInReview}
	}
	for _, next := range e.Schedule(m.limits).Start {
		starting = append(starting, e.Change(next, func(t *task.Task) {
			if t.State, t.Wanted = ext.TaskRunning, false; t.Run.Order == 0 {
				t.Run.Stack, t.Run.Here, t.Run.Started = task.IDs(e.Under(next)), e.Queue(t.Queue).Here, time.Now().UnixMilli()
				t.Run.Order = 1 + slices.MaxFunc(e.Tasks, func(a, b *task.Task) int { return a.Run.Order - b.Run.Order }).Run.Order
			}
		}))
	}
	return starting
}

// armResume sets the timer for the first queue that is to resume after a usage limit. The caller holds mu.
func (m *Manager) armResume() {
	if m.resume != nil {
		m.resume.Stop()
		m.resume = nil
	}
	var due *task.Queue
	for _, q := range m.board.Queues {
		if q.Resumes > 0 && (due == nil || q.Resumes < due.Resumes) {
			due = q
		}
	}
	if due == nil || m.ctx.Err() != nil {
		return
	}
	m.resume = time.AfterFunc(time.Until(time.UnixMilli(due.Resumes)), func() {
		err := m.Edit(m.ctx, "queue/resume", func(e *Edit) error {
			if q := e.Queue(due.ID); q != nil && q.Resumes == due.Resumes {
				e.PutQueue(q.Resumed())
			}
			return context.Cause(m.ctx)
		})
		if err != nil && m.ctx.Err() == nil {
			m.Log.Error("cannot resume a queue", zap.String("queue", due.ID), zap.Error(err))
		}
	})
}

func signal(channel *chan struct{}) {
	close(*channel)
	*channel = make(chan struct{})
}
