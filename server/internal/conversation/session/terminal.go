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

// hold is one such request.
type hold struct {
	released chan struct{}
	// end takes the last snapshot.
	end func(ctx context.Context, outcome ext.Outcome, reply string) error
}

// OpenTerminal prepares a new or an earlier terminal session, and snapshots its checkout.
func (m *Manager) OpenTerminal(ctx context.Context, want ext.OpenTerminal) (ext.TerminalLaunch, error) {
	s, err := m.terminalSession(ctx, want)
	if err != nil {
		return ext.TerminalLaunch{}, err
	}
	s.note(func(*record) { s.caller = ext.CallerOf(ctx) })
	launch, err := s.terminalLaunch(ctx)
	if err == nil {
		_, err = s.watch(ctx)
	}
	return launch, err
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
	scope, err := m.Scope(ctx, caller.Dir, caller.Env)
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

// watch begins the session's one long turn, unless that is under way.
func (s *Session) watch(ctx context.Context) (*hold, error) {
	view := s.View()
	end, err := s.m.Checkouts.Watch(ctx, TurnStart{Session: s.id, Dir: view.Dir, Title: view.Title, Turn: 1, Mode: view.Mode})
	return &hold{released: make(chan struct{}), end: end}, err
}

// HoldTerminal shows the session as running until CloseTerminal, or until ctx ends.
func (s *Session) HoldTerminal(ctx context.Context) error {
	if !s.terminalIsOpen() {
		return nil
	}
	held, err := s.watch(ctx)
	if err != nil {
		return err
	}
	s.note(func(*record) { s.held, s.caller = held, ext.CallerOf(ctx) })
	select {
	case <-held.released:
		return nil
	case <-ctx.Done():
		return s.letGo(context.WithoutCancel(ctx), held)
	}
}

// CloseTerminal follows the agent's exit: what it changed goes to review, and its token stops working.
func (s *Session) CloseTerminal(ctx context.Context) error {
	if !s.terminalIsOpen() {
		return nil
	}
	// An agent can exit before its hold arrives.
	last, err := s.watch(ctx)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if s.held != nil {
		close(s.held.released)
	}
	s.held = nil
	err = s.keepToken(ctx, "")
	s.mu.Unlock()
	return errors.Join(err, last.end(ctx, ext.TurnDone, ""))
}

func (s *Session) terminalIsOpen() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Kind == ext.KindTerminal && s.record.TokenHash != ""
}

// letGo keeps the token: the terminal may have closed, or it may be the daemon that is stopping.
func (s *Session) letGo(ctx context.Context, held *hold) error {
	var current bool
	s.note(func(*record) {
		if current = s.held == held; current {
			s.held = nil
		}
	})
	if !current {
		return nil
	}
	return held.end(ctx, ext.TurnDone, "")
}

// keepToken stores a token's hash, since the agent may outlive this daemon. The caller holds the lock.
func (s *Session) keepToken(ctx context.Context, hash string) error {
	s.m.mu.Lock()
	delete(s.m.tokens, s.record.TokenHash)
	s.m.mu.Unlock()
	return s.save(ctx, "terminal/token", func(r *record) { r.TokenHash = hash })
}
