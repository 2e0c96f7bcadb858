package session

import (
	"cmp"
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
)

// ForTask returns the session for a task: the earlier one if that has the agent and the folder wanted, or else a new one.
func (m *Manager) ForTask(ctx context.Context, task, earlier string, want ext.NewSession) (*Session, error) {
	s, _ := m.Get(earlier)
	if s == nil || s.Original().Worker != "" || s.View().Dir != want.Dir || want.Agent != "" && want.Agent != s.View().Agent {
		return m.create(ctx, ext.KindConversation, want, func(r *record) { r.Task = task })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caller = ext.CallerOf(ctx)
	return s, s.save(ctx, "session/task", func(r *record) {
		r.Task, r.Closed, r.Title, r.Mode, r.Model = task, false, oneLine(want.Title), want.Mode, cmp.Or(want.Model, r.Model)
	})
}

// ForManager returns a new session for the Manager's agent, which reads the caller's checkout and cannot change it.
func (m *Manager) ForManager(ctx context.Context, want ext.NewSession) (*Session, error) {
	want.Mode = ext.ModePlan
	return m.create(ctx, ext.KindConversation, want, func(r *record) { r.Manager = true })
}

// ForManager reports whether the session is one of the Manager's.
func (s *Session) ForManager() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Manager
}

// ExpectAnother has a spare agent start beside this session's, for the next session in its checkout.
func (s *Session) ExpectAnother(expected bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followed = expected
}

// EndTask puts a task's session away. If it is reopened, it is a conversation like any other.
func (s *Session) EndTask(ctx context.Context) error {
	defer s.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.driving {
		s.caller, s.results = ext.Caller{}, nil
	}
	return s.save(ctx, "session/task", func(r *record) { r.Task, r.Closed = "", !s.driving })
}

// Task is the task that drives the session, if one does.
func (s *Session) Task() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Task
}

// NextTurn names the turn that the next prompt will be.
func (s *Session) NextTurn() ext.Accepted {
	s.mu.Lock()
	defer s.mu.Unlock()
	return ext.Accepted{Session: s.id, Turn: s.record.Turns + 1}
}

// AsAgent returns a context for what is run on the agent's behalf, and so in its folder and its sandbox.
func (s *Session) AsAgent(ctx context.Context) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return ext.WithCaller(ctx, s.agentCaller())
}

// Regimen is the testing regimen that the session started with.
func (s *Session) Regimen() task.Regimen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Regimen
}

// RegimenOf is the testing regimen that the settings name.
func RegimenOf(loaded settings.Loaded) task.Regimen {
	t := loaded.Testing
	return task.RegimenNamed(t.Regimen, task.Regimen{
		Write: t.Write, End: task.Tests(t.TaskEnd), Review: task.Tests(t.BeforeReview), Commit: task.Tests(t.BeforeCommit), Rounds: t.Rounds,
	})
}
