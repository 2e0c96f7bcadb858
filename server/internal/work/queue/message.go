package queue

import (
	"context"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
)

// Tell gives a task's agent a message, through its queue. It returns the turn that will carry it, if nothing comes between.
func (m *Manager) Tell(ctx context.Context, id, text string, later bool) (turn ext.Accepted, err error) {
	s, err := m.Sessions.Get(m.task(id).Run.Session)
	if err != nil {
		return turn, err
	}
	turn = s.NextTurn()
	err = m.Edit(ctx, "task/message", func(e *Edit) error {
		return e.Do(id, ext.TaskCommand{Action: ext.DoMessage, Text: text}, task.Origin{})
	})
	if err != nil || later {
		return turn, err
	}
	if joined := m.steer(ctx, id, text); joined.Steered {
		return joined, nil
	}
	return turn, nil
}

// steer moves a message that waits for a task into its running turn, if the agent can take it there.
func (m *Manager) steer(ctx context.Context, id, text string) (joined ext.Accepted) {
	if away := m.errandOf(id); away != nil {
		return away.steer(ctx, text)
	}
	// The turn cannot be sealed meanwhile, so the next cannot take the message too.
	defer m.holdRun(id)()
	t, r := m.task(id), m.runnerOf(id)
	s, err := m.Sessions.Get(t.Run.Session)
	if err != nil || r == nil || t.Run.Turn == 0 || !slices.Contains(t.Run.Messages, text) {
		return joined
	}
	if joined, _ = s.Steer(ctx, session.Request{Text: text}); !joined.Steered {
		return joined
	}
	r.lastSent = append(r.lastSent, text)
	m.warn("cannot note that "+id+" has its message", m.amend(ctx, "task/steer", id, func(now *task.Task) {
		if at := slices.Index(now.Run.Messages, text); at >= 0 {
			now.Run.Messages = slices.Concat(now.Run.Messages[:at], now.Run.Messages[at+1:])
		}
		// A report from before the message does not cover it.
		if now.Run.Reported == t.Run.Reported {
			now.Run.Reported = ""
		}
	}))
	return joined
}
