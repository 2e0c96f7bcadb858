package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/gate"
	"lanehand/server/secret"
)

// runner sees one task from its start to its next state. All that it decides by is stored, so another can take over.
type runner struct {
	m      *Manager
	id     string
	ctx    context.Context
	cancel context.CancelCauseFunc
	// doing belongs to the manager's lock.
	doing string

	// tree is nil for a task that runs in the user's checkout.
	tree    *worktree.Tree
	session *session.Session
	// spent is the session's usage, as far as the task has been charged for it.
	spent ext.Usage
	// lastSent are the messages in the latest prompt, and said the agent's last words in each turn.
	lastSent, said []string
	// files is the change as it was last sealed.
	files []git.LineChanges
	// leftOut says which files are not in that, and why.
	leftOut []string
	// free gives the worktree up.
	free func()
	// noted returns once the task has its note on the user's uncommitted work, if it needs one.
	noted func()
}

// ending gives a running task its next state.
type ending func(e *Edit, t *task.Task)

// launch starts a running task's goroutine. The caller holds mu.
func (m *Manager) launch(t *task.Task, work func(*runner) (ending, error)) {
	r := &runner{m: m, id: t.ID, free: func() {}, noted: func() {}}
	r.ctx, r.cancel = context.WithCancelCause(m.onBehalfOf(t))
	m.runners[t.ID] = r
	m.work.Go(func() {
		defer r.cancel(nil)
		started := time.Now()
		end, err := r.guard(work)
		r.free()
		r.noted()
		r.conclude(end, err, time.Since(started))
	})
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

func (r *runner) conclude(end ending, failure error, took time.Duration) {
	m, cause := r.m, context.Cause(r.ctx)
	record := func(e *Edit) {
		e.afterwards = append(e.afterwards, func() {
			if m.runners[r.id] == r {
				delete(m.runners, r.id)
			}
		})
		t := e.Change(e.Task(r.id), func(t *task.Task) {
			t.Result.Milliseconds, t.Run.Ended = t.Result.Milliseconds+took.Milliseconds(), time.Now().UnixMilli()
		})
		switch {
		case failure == nil:
			end(e, t)
		case errors.Is(cause, errShutdown):
		case errors.Is(cause, errCancelled), errors.Is(failure, errCancelled):
			e.Change(t, (*task.Task).Stop)
		default:
			e.Change(t, func(t *task.Task) { t.State, t.Detail = ext.TaskFailed, secret.Hide(failure.Error()) })
			if q := *e.Queue(t.Queue); ext.CodeOf(failure) == ext.NeedsSetup {
				q.Paused, q.Why = true, t.ID+" could not start its agent"
				e.PutQueue(q)
			}
		}
		// A message that came too late for the agent must not wait for ever.
		if t = e.Task(r.id); len(t.Run.Messages) > 0 && t.Is(ext.TaskReview, ext.TaskWaiting) && failure == nil {
			e.Change(t, (*task.Task).SendBack)
		}
	}
	_ = m.insist("how "+r.id+" ended", func() error {
		err := m.Edit(r.ctx, "task/end", func(e *Edit) error {
			record(e)
			return nil
		})
		if err != nil {
			r.say(err.Error())
			return err
		}
		if r.session != nil && !m.wantsSession(r.session.ID()) {
			r.session.Release()
		}
		m.Restack(r.ctx, r.id)
		return nil
	})
}

// wantsSession reports whether a task is about to use a session, whose agent is then worth keeping.
func (m *Manager) wantsSession(id string) bool {
	board, _ := m.Board()
	return slices.ContainsFunc(board.Tasks, func(t *task.Task) bool {
		return t.Is(ext.TaskRunning, ext.TaskWaiting) && (t.Run.Session == id || t.Run.Session == "" && reuses(t) && board.Queue(t.Queue).Session == id)
	})
}

func (r *runner) task() *task.Task { return r.m.task(r.id) }

func (r *runner) change(operation string, change func(*task.Task)) error {
	return r.m.change(r.ctx, operation, r.id, change)
}

func (r *runner) say(doing string) {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	r.doing = doing
	ext.BoardChanged.Publish(r.m.Events, ext.None{})
}

func asking(kind ext.QuestionKind, text string) ending {
	return func(e *Edit, t *task.Task) { e.ask(t, kind, text) }
}

// run gives the agent turns until the task has a report and its tests pass, or it needs the user.
func (r *runner) run() (ending, error) {
	if end, err := r.prepare(); end != nil || err != nil {
		return end, err
	}
	var reply string
	for reminded, rounds := false, 0; ; {
		if err := context.Cause(r.ctx); err != nil {
			return nil, err
		}
		var next string
		switch t := r.task(); {
		case t.Run.Waived && len(t.Run.Messages) == 0:
			return r.offer(cmp.Or(t.Result.Tests, gate.NotTested))
		case !t.Run.Briefed, len(t.Run.Messages) > 0, r.interrupted():
			result, end, err := r.turn()
			if reply = result.Reply; end != nil || err != nil {
				return end, err
			}
			continue
		case t.Run.Asked != "":
			return asking(ext.AskQuestion, t.Run.Asked), nil
		case t.Run.Reported == "" && reminded:
			return asking(ext.AskQuestion, strings.TrimSpace("The agent stopped without a report. "+prompt.Clip(reply, 4<<10))), nil
		case t.Run.Reported == "":
			next, reminded = prompt.Render("task-remind", nil), true
		case t.Planning():
			return func(e *Edit, t *task.Task) {
				e.ask(e.Change(t, func(t *task.Task) { t.Run.Plan, t.Result.Summary = t.Run.Reported, "" }), ext.AskPlan, "Approve this plan?")
			}, nil
		default:
			verdict, err := r.verify()
			if err != nil {
				return nil, err
			}
			if verdict.feedback == "" {
				return r.offer(verdict.tests)
			}
			if rounds++; rounds > r.session.Regimen().Rounds {
				return func(e *Edit, t *task.Task) {
					e.ask(e.Change(t, func(t *task.Task) { t.Result.Tests = verdict.tests }), ext.AskTests, verdict.question)
				}, nil
			}
			next, reminded = verdict.feedback, false
		}
		if err := r.change("task/again", func(t *task.Task) { t.Tell(next) }); err != nil {
			return nil, err
		}
	}
}

// verdict is what the daemon's own checks make of a report. Without feedback, it may go to review.
type verdict struct{ tests, feedback, question string }

func (r *runner) verify() (verdict, error) {
	t := r.task()
	var unresolved []string
	for _, file := range r.files {
		marked := slices.ContainsFunc(file.Added, func(line string) bool { return strings.HasPrefix(line, git.Marker) })
		if marked && slices.Contains(t.Run.Conflicts, file.Path) {
			unresolved = append(unresolved, file.Path)
		}
	}
	if len(unresolved) > 0 {
		return verdict{gate.NotTested, prompt.Render("task-conflict", unresolved), "Conflict markers remain in " + strings.Join(unresolved, ", ") + "."}, nil
	}
	r.say("testing")
	regimen, scope := r.session.Regimen(), r.session.Scope()
	change := gate.Change{Root: scope.Root, Origin: t.Origin.Root, Files: r.files, Without: func(context.Context) (string, error) { return t.Run.Base, nil }}
	if t.Run.Here {
		change.Without = r.m.Without(scope.Root, t.Run.Base, t.Run.Head)
	}
	report, err := r.m.Gate.Test(r.session.AsAgent(r.ctx), change, regimen.End, regimen.Review)
	if err != nil || len(report.Failed) == 0 {
		return verdict{tests: report.String()}, err
	}
	return verdict{report.String(), report.Feedback(), "Tests still fail after the agent's attempts: " + report.String()}, nil
}
