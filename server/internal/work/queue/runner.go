package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/change"
	"lanehand/server/secret"
)

// runner sees one task from its start to its next state. All that it decides by is stored, so another can take over.
type runner struct {
	m      *Manager
	id     string
	ctx    context.Context
	cancel context.CancelCauseFunc
	// doing and away belong to the manager's lock. away is set once a task is on its way to a worker.
	doing string
	away  *errand

	site    site
	session *session.Session
	// spent is the session's usage, as far as the task has been charged for it.
	spent ext.Usage
	// lastSent are the messages in the latest prompt, and said the agent's last words in each turn.
	lastSent, said []string
	// work is the change as it was last sealed, and leftOut says which files are not in that, and why.
	work    change.Work
	leftOut []string
	// end is set by a turn after which the task cannot go on.
	end ending
}

// ending gives a runner's task its next state.
type ending func(*Edit) error

// launch starts a task's goroutine once the edit is stored.
func (e *Edit) launch(id string, work func(*runner) (ending, error)) {
	m := e.m
	e.afterwards = append(e.afterwards, func() {
		if m.ctx.Err() != nil {
			return
		}
		r := &runner{m: m, id: id, site: here{}}
		r.ctx, r.cancel = context.WithCancelCause(m.onBehalfOf(m.task(id)))
		m.mu.Lock()
		m.runners[id] = r
		m.mu.Unlock()
		m.work.Go(func() {
			defer r.cancel(nil)
			started := time.Now()
			end, err := r.guard(work)
			r.site.leave()
			if err != nil {
				end = r.failing(err)
			}
			r.conclude(end, time.Since(started))
		})
	})
}

func (m *Manager) runnerOf(id string) *runner {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runners[id]
}

func (m *Manager) errandOf(id string) *errand {
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.runners[id], &runner{}).away
}

func (r *runner) guard(work func(*runner) (ending, error)) (end ending, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.m.Log.Error("panic", zap.String("task", r.id), zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("it hit a bug in Lanehand (%v); the log has the details", cause)
		}
	}()
	return work(r)
}

func (r *runner) failing(failure error) ending {
	cause := context.Cause(r.ctx)
	return func(e *Edit) error {
		switch {
		case errors.Is(cause, errShutdown):
			return nil
		case e.Task(r.id).State != ext.TaskRunning:
			return r.notLanded(failure)(e)
		case errors.Is(cause, errCancelled), errors.Is(failure, errCancelled):
			return e.Apply(r.id, task.Command{Action: ext.DoCancel})
		case ext.CodeOf(failure) == ext.NeedsSetup:
			q := *e.Queue(e.Task(r.id).Queue)
			q.Paused, q.Why = true, r.id+" could not start its agent"
			e.PutQueue(q)
		}
		return e.Apply(r.id, task.Failed{Why: secret.Hide(failure.Error())})
	}
}

// conclude records how the run ended. While the disk refuses that, the task shows why, and its queue waits.
func (r *runner) conclude(end ending, took time.Duration) {
	m := r.m
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		err := r.record(end, took)
		if err == nil {
			break
		}
		if m.ctx.Err() != nil {
			return
		}
		if r.say(err.Error()) {
			text := fmt.Sprintf("the board does not show how %s ended until this is mended: %v", r.id, err)
			ext.Notified.Publish(m.Events, ext.Notice{Level: ext.LevelError, Text: text})
		}
		m.pause(pause)
	}
	if m.ctx.Err() == nil && r.task().Guest == nil {
		m.Restack(r.ctx, r.id)
	}
	if r.session != nil && !m.wantsSession(r.session.ID()) {
		r.session.Release()
	}
}

func (r *runner) record(end ending, took time.Duration) error {
	m := r.m
	defer m.holdRun(r.id)()
	return m.Edit(r.ctx, "task/end", func(e *Edit) error {
		e.afterwards = append(e.afterwards, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			if m.runners[r.id] == r {
				delete(m.runners, r.id)
			}
		})
		e.Amend(r.id, func(t *task.Task) {
			t.Result.Milliseconds += took.Milliseconds()
			t.Run.Ended = time.Now().UnixMilli()
		})
		return end(e)
	})
}

// wantsSession reports whether a task is about to use a session, whose agent is then worth keeping.
func (m *Manager) wantsSession(id string) bool {
	tasks := m.Board.Now()
	return slices.ContainsFunc(tasks.Tasks, func(t *task.Task) bool {
		return t.Is(ext.TaskRunning, ext.TaskWaiting) &&
			(t.Run.Session == id || t.Run.Session == "" && t.Reuses() && tasks.Queue(t.Queue).Session == id)
	})
}

func (r *runner) task() *task.Task { return r.m.task(r.id) }

func (r *runner) amend(operation string, amend func(*task.Task)) error {
	return r.m.amend(r.ctx, operation, r.id, amend)
}

func (r *runner) note(notes ...string) error {
	if len(notes) == 0 {
		return nil
	}
	return r.amend("task/note", func(t *task.Task) { t.Note(notes...) })
}

// say shows what the task is doing, and reports whether that is news.
func (r *runner) say(doing string) bool {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	news := r.doing != doing
	r.doing = doing
	ext.BoardChanged.Publish(r.m.Events, ext.None{})
	return news
}

func (r *runner) asking(kind ext.QuestionKind, text string) ending {
	return func(e *Edit) error { return e.ask(r.id, kind, text) }
}
