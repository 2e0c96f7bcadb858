package queue

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
)

// Edit is a change to the board under way. It is stored whole or not at all.
type Edit struct {
	*board.Edit
	m      *Manager
	caller ext.Caller
	// afterwards runs once the edit is stored, before any other is made.
	afterwards []func()
}

// Edit changes the board for the caller in ctx, and starts whatever that lets start.
func (m *Manager) Edit(ctx context.Context, operation string, change func(*Edit) error) error {
	m.editing.Lock()
	defer m.editing.Unlock()
	e := &Edit{m: m, caller: ext.CallerOf(ctx)}
	err := m.Board.Edit(ctx, operation, func(edit *board.Edit) error {
		e.Edit = edit
		if err := change(e); err != nil {
			return err
		}
		e.aim()
		if err := e.startWhatMay(); err != nil {
			return err
		}
		// Whoever sees a task wait must find its question.
		m.Questions.SetStanding(questionsOf(e.Board))
		return nil
	})
	if err != nil {
		m.Questions.SetStanding(questionsOf(m.Board.Now()))
		return err
	}
	for _, then := range e.afterwards {
		then()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if e.caller.Role == ext.RoleUser {
		m.user = e.caller
	}
	m.armResume(e.Queues)
	return nil
}

// amend is Edit for what is known about one task.
func (m *Manager) amend(ctx context.Context, operation, id string, amend func(*task.Task)) error {
	return m.Edit(ctx, operation, func(e *Edit) error {
		e.Amend(id, amend)
		return nil
	})
}

// apply is Edit for one event.
func (m *Manager) apply(ctx context.Context, operation, id string, event task.Event) error {
	return m.Edit(ctx, operation, func(e *Edit) error { return e.Apply(id, event) })
}

// Apply has an event happen to a task.
func (e *Edit) Apply(id string, event task.Event) error {
	err := e.Edit.Apply(id, event)
	if err == nil {
		e.heed(e.Task(id))
	}
	return err
}

// heed sees to what follows from a task's state: a closed one is put away, and one that is to run gets the user's environment.
func (e *Edit) heed(t *task.Task) {
	m := e.m
	if t.Closed() {
		e.afterwards = append(e.afterwards, func() { m.retire(t) })
	} else if e.caller.Role == ext.RoleUser && t.Is(ext.TaskQueued, ext.TaskReady) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.callers[t.ID] = e.caller.Env
	}
}

func (e *Edit) startWhatMay() error {
	m := e.m
	at := slices.IndexFunc(e.Tasks, func(t *task.Task) bool { return t.State == ext.TaskQueued })
	if at < 0 || m.ctx.Err() != nil {
		return nil //nolint:nilerr // nothing starts during a shutdown
	}
	// Settings that cannot be read fail the task that starts, with the reason.
	origin, err := m.originOf(m.onBehalfOf(e.Tasks[at]), e.Tasks[at])
	m.mu.Lock()
	if err == nil {
		m.limits = LimitsOf(origin.Settings.Settings)
	}
	limits := m.limits
	m.mu.Unlock()
	if err == nil {
		e.heedLimits(origin, limits)
	}
	for _, next := range e.Schedule(limits).Start {
		last := slices.MaxFunc(e.Tasks, func(a, b *task.Task) int { return a.Run.Order - b.Run.Order })
		started := task.Started{Order: last.Run.Order + 1, Stack: task.IDs(e.Under(next)), At: time.Now().UnixMilli()}
		started.Here = e.Queue(next.Queue).Here
		if err := e.Edit.Apply(next.ID, started); err != nil {
			return err
		}
		if e.WorkerOf(next) != "" {
			e.launch(next.ID, (*runner).runAway)
		} else {
			e.launch(next.ID, (*runner).run)
		}
	}
	return nil
}

// warn logs a failure of work that nobody waits for.
func (m *Manager) warn(what string, err error) {
	if err != nil && m.ctx.Err() == nil {
		m.Log.Warn(what, zap.Error(err))
	}
}
