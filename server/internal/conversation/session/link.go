package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/apikey"
	"lanehand/server/proc"
)

// link is a live agent process with its conversation open.
type link struct {
	*agents.Agent
	key, tools string
	terms      terms
	credential *credential
	// own are the processes that the agent had before its first prompt. Any other is a command of its.
	own []int
}

// open starts an agent on a conversation, which may be a new one. owner is nil for a spare.
func (m *Manager) open(ctx context.Context, l launch, c conversation, owner *Session) (*link, error) {
	env, err := apikey.Supply(l.Env, l.Profile, l.keyFrom)
	if err != nil {
		return nil, err
	}
	token, credential := m.issue(owner, ext.Caller{Role: ext.RoleAgent, Dir: l.Dir, Env: l.Env})
	l.Env = env.With(ext.TokenVariable + "=" + token)
	agent, err := agents.Start(ctx, l.Launch)
	if err != nil {
		m.revoke(token)
		return nil, err
	}
	go func() {
		<-agent.Done()
		m.revoke(token)
	}()
	switch {
	case c.AgentSession == "":
		err = agent.NewSession(ctx, m.servers(token))
	case c.Forking:
		err = agent.ForkSession(ctx, c.AgentSession, c.Cursor, m.servers(token))
	default:
		err = agent.LoadSession(ctx, c.AgentSession, m.servers(token))
		if c.Usage.Cost != nil {
			agent.SetCostSoFar(*c.Usage.Cost)
		}
	}
	if err != nil {
		agent.Close()
		return nil, err
	}
	opened := &link{Agent: agent, key: l.key, tools: l.tools, terms: l.terms, credential: credential}
	opened.own = proc.Descendants(agent.PID())
	return opened, nil
}

// commands lists the first process of each command that the agent has running.
func (l *link) commands() []int {
	started := slices.DeleteFunc(proc.Descendants(l.PID()), func(pid int) bool { return slices.Contains(l.own, pid) })
	return slices.DeleteFunc(slices.Clone(started), func(pid int) bool { return slices.Contains(started, proc.Parent(pid)) })
}

func (l *link) alive() bool {
	select {
	case <-l.Done():
		return false
	default:
		return true
	}
}

// connect returns the session's agent, ready for a prompt: the one it has, the spare, or a new one.
func (s *Session) connect(ctx context.Context, t *Turn) (*link, error) {
	l, err := s.launch(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	agent, r, followed := s.link, s.record, s.followed || s.caller.Client == ext.ClientEditor
	s.mu.Unlock()
	if agent != nil && (agent.key != l.key || agent.tools != l.tools && agent.CanLoad() || !agent.alive()) {
		if agent.alive() && !agent.CanLoad() {
			if r, err = s.startOver(t, "must restart for the new mode or settings, and cannot reload a conversation"); err != nil {
				return nil, err
			}
		}
		agent.Close()
		agent = nil
	}
	if agent == nil && r.AgentSession == "" {
		agent = s.m.takeSpare(ctx, l, s)
	}
	if agent == nil {
		agent, err = s.m.open(ctx, l, r.conversation, s)
	}
	if r.Forking && errors.Is(err, agents.ErrReload) {
		if r, err = s.startOver(t, "could not go back to that point of the conversation, so it starts afresh"); err == nil {
			agent, err = s.m.open(ctx, l, r.conversation, s)
		}
	}
	if err != nil {
		return nil, err
	}
	if followed && l.root != "" {
		s.m.keepSpare(l)
	}
	s.note(func(*record) { s.link = agent })
	agent.Attach(&listener{session: s, agent: agent.Agent, writer: t.writer, cards: cards{root: r.Root}})
	if err := agent.SetStance(ctx, agent.terms.stance(agent.Agent, s.Mode())); err != nil {
		return nil, err
	}
	return agent, s.useModel(ctx, agent)
}

// startOver prepares a new conversation for an agent that cannot have its own, and tells the user why.
func (s *Session) startOver(t *Turn, why string) (record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.writer.Notice(warning("%s %s. It is given the latest messages.", s.record.AgentName, why))
	err := s.recap(&s.record, 0, t.Number)
	return s.record, err
}

func (s *Session) useModel(ctx context.Context, agent *link) error {
	offered, current := agent.Models()
	var wanted string
	s.note(func(r *record) {
		r.Models, r.Compact = nil, agent.CompactCommand()
		for _, model := range offered {
			r.Models = append(r.Models, ext.Choice(model))
		}
		if r.Model == "" {
			r.Model = current
		}
		wanted = r.Model
	})
	if wanted == current {
		return nil
	}
	return agent.SetModel(ctx, wanted)
}

// followMode brings a live agent to the mode just chosen. One that cannot follow is ended rather than left freer than asked.
func (s *Session) followMode() {
	s.mu.Lock()
	agent := s.link
	s.mu.Unlock()
	if agent == nil {
		return
	}
	if err := agent.SetStance(s.m.ctx, agent.terms.stance(agent.Agent, s.Mode())); err != nil {
		s.m.Log.Warn("cannot change mode", zap.String("session", s.id), zap.Error(err))
		agent.Close()
	}
}

// releaseWhenIdle frees the agent's memory after a pause; the next prompt reloads the conversation. The caller holds the lock.
func (s *Session) releaseWhenIdle() {
	if s.idle == nil {
		s.idle = time.AfterFunc(s.m.IdleRelease, s.Release)
	}
	s.idle.Reset(s.m.IdleRelease)
}

// Release ends the agent, unless it is working, and waits for that.
func (s *Session) Release() {
	s.mu.Lock()
	agent, watching := s.link, s.vigil
	if s.driving {
		agent = nil
	} else {
		s.link = nil
	}
	s.mu.Unlock()
	if agent != nil {
		s.end(agent)
		watching.wait(agent)
	}
}

func (s *Session) end(agent *link) {
	agent.Close()
	s.m.Released(s.id)
}

// dropLink ends the agent without waiting. The caller holds the lock.
func (s *Session) dropLink() {
	if s.link != nil {
		go s.end(s.link)
		s.link = nil
	}
}
