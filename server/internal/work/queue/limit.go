package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
)

// limited puts the task back at the head of its queue, and pauses that.
func (r *runner) limited(result ext.TurnResult) (ending, error) {
	origin, err := r.m.originOf(r.ctx, r.task())
	account := ext.Account{AgentName: r.session.View().AgentName, Limited: result.Resets}
	return func(e *Edit) error {
		e.Amend(r.id, func(t *task.Task) {
			t.Tell(prompt.Render("resume", nil))
			t.Note(result.Error)
		})
		return r.requeueAtLimit(account, origin)(e)
	}, err
}

func (r *runner) requeueAtLimit(account ext.Account, origin workspace.Workspace) ending {
	return func(e *Edit) error {
		e.pauseFor(account, *e.Queue(e.Task(r.id).Queue), origin.Settings.Tasks)
		return e.Apply(r.id, task.Requeued{})
	}
}

func (e *Edit) pauseFor(account ext.Account, q task.Queue, rules settings.Tasks) {
	q.Paused, q.Why = true, account.AgentName+" has reached a usage limit"
	q.Heeded = account.Limited
	q.Limited++
	if rules.ResumeAfterLimit {
		q.Resumes = account.Limited
		if now := time.Now(); q.Resumes <= now.UnixMilli() {
			q.Resumes = now.Add(rules.Pause(q.Limited)).UnixMilli()
		}
	}
	e.PutQueue(q)
}

// heedLimits pauses each queue whose next task is for an agent that has met its limit elsewhere.
func (e *Edit) heedLimits(origin workspace.Workspace, limits task.Limits) {
	accounts := slices.DeleteFunc(e.m.Sessions.Accounts(), func(account ext.Account) bool { return account.Limited == 0 })
	if len(accounts) == 0 {
		return
	}
	usual, _ := session.ProfileOf("", origin.Settings, origin.Scope)
	for id, lane := range e.Schedule(limits).Lanes {
		q := *e.Queue(id)
		if lane.Next == nil || lane.Next.Wanted || lane.Current != nil || q.Paused || q.Manual || q.Worker != "" {
			continue
		}
		agent := cmp.Or(lane.Next.Options.Agent, q.Agent, usual.ID)
		for _, account := range accounts {
			if account.Agent == agent && account.Limited != q.Heeded {
				e.pauseFor(account, q, origin.Settings.Tasks)
			}
		}
	}
}

// armResume sets the timer for the first queue that is to resume after a usage limit. The caller holds mu.
func (m *Manager) armResume(queues []*task.Queue) {
	if m.resume != nil {
		m.resume.Stop()
		m.resume = nil
	}
	var due *task.Queue
	for _, q := range queues {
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
		m.warn("cannot resume the queue "+due.ID, err)
	})
}
