package session

import (
	"context"
	"errors"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
)

// A terminal session's agent is a child of `lanehand session open`, not of the daemon. That command holds a request
// open for as long as the agent runs, which is how we know that it does.

// OpenTerminal prepares a new or an earlier terminal session.
func (m *Manager) OpenTerminal(ctx context.Context, want ext.OpenTerminal) (*Session, ext.TerminalLaunch, error) {
	s, err := m.terminalSession(ctx, want)
	if err != nil {
		return nil, ext.TerminalLaunch{}, err
	}
	s.note(func(*record) { s.caller = ext.CallerOf(ctx) })
	launch, err := s.terminalLaunch(ctx)
	return s, launch, err
}

func (m *Manager) terminalSession(ctx context.Context, want ext.OpenTerminal) (*Session, error) {
	if want.Mode == ext.ModeChat {
		return nil, errNoChat
	}
	if want.Session == "" {
		return m.newTerminal(ctx, want)
	}
	s, err := m.Get(want.Session)
	if err != nil {
		return nil, err
	}
	switch view := s.View(); {
	case view.Kind != ext.KindTerminal:
		return nil, ext.Errorf(ext.Conflict, "%s is not a terminal session; `lanehand run --session %[1]s PROMPT` goes on with it", s.id)
	case view.State == ext.SessionRunning:
		return nil, ext.Errorf(ext.Conflict, "%s is open in another terminal; quit it there first", s.id)
	case want.Agent != "" && want.Agent != view.Agent:
		return nil, ext.Errorf(ext.Conflict, "%s runs on %s; leave out the id to start a session on another agent", s.id, view.AgentName)
	}
	return s, s.Update(ctx, ext.SessionChanges{Mode: want.Mode})
}

var errNoChat = ext.Errorf(ext.Invalid, "an agent's own interface always has its tools, so it has no chat mode; use --mode plan")

// newTerminal leaves no session behind for an agent that cannot be opened.
func (m *Manager) newTerminal(ctx context.Context, want ext.OpenTerminal) (*Session, error) {
	caller := ext.CallerOf(ctx)
	scope, err := m.Spaces.Scope(ctx, caller.Dir, caller.Env)
	if err != nil {
		return nil, err
	}
	loaded, err := settings.Load(scope)
	if err != nil {
		return nil, err
	}
	profile, err := ProfileOf(want.Agent, loaded, scope)
	if want.Agent == "" && errors.Is(err, agents.ErrNotFound) {
		profile, err = agents.DetectTerminal(scope.Env)
	}
	if err == nil {
		_, err = profile.FindTerminal(scope.Env)
	}
	if err != nil {
		return nil, setupError(err, loaded)
	}
	return m.create(ctx, ext.KindTerminal, ext.NewSession{Agent: profile.ID, Mode: want.Mode, Title: profile.Name + " in a terminal"})
}

// HoldTerminal shows the session as running until CloseTerminal, or until ctx ends. It is true in the second case,
// which keeps the token: the terminal may have closed, or it may be the daemon that is stopping.
func (s *Session) HoldTerminal(ctx context.Context) (abandoned bool) {
	held := make(chan struct{})
	s.note(func(*record) { s.held, s.caller = held, ext.CallerOf(ctx) })
	select {
	case <-held:
		return false
	case <-ctx.Done():
	}
	s.note(func(*record) {
		abandoned = s.held == held
		if abandoned {
			s.held = nil
		}
	})
	return abandoned
}

// CloseTerminal follows the agent's exit: its token stops working.
func (s *Session) CloseTerminal(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil {
		close(s.held)
	}
	s.held = nil
	return s.keepToken(ctx, "")
}

// TerminalIsOpen is true from OpenTerminal to CloseTerminal.
func (s *Session) TerminalIsOpen() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Kind == ext.KindTerminal && s.record.TokenHash != ""
}

// keepToken stores a token's hash, since the agent may outlive this daemon. The caller holds the lock.
func (s *Session) keepToken(ctx context.Context, hash string) error {
	s.m.mu.Lock()
	s.m.forget(s.record.TokenHash)
	s.m.mu.Unlock()
	return s.save(ctx, "terminal/token", func(r *record) { r.TokenHash = hash })
}
