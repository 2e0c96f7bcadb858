package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/gateway"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/settings"
)

// reaches has the rulings on connections out of the sandboxes. One command makes many, so each ruling lasts a while.
type reaches struct {
	mu  sync.Mutex
	all map[reachKey]*reach
	// once has the end of each answer of "allow".
	once map[reachKey]time.Time
}

// reachKey has no session for a command that belongs to none, such as a worktree's setup.
type reachKey struct {
	session, root, address string
	// byAgent is true for a connection that is known to be an agent's, whose model is no other command's to reach.
	byAgent bool
}

// reach is one ruling. Its fields are set before settled closes, but for missed and told, which belong to the lock of reaches.
type reach struct {
	settled chan struct{}
	ruling
	// named is true if the very host has been named, and signIn if the user's sign-in for it has just been handed over.
	named, signIn bool
	made, ends    time.Time
	// missed is true once a command has failed for want of it, and told once its agent has heard why.
	missed, told bool
}

const (
	// ruleLasts lets a change of settings apply almost at once, and answerLasts is what "once" means.
	ruleLasts   = time.Second
	answerLasts = 10 * time.Minute
	// terminalPatience is how long a connection of a terminal session waits for an answer.
	terminalPatience = 15 * time.Second
)

func (r *reach) isSettled() bool {
	select {
	case <-r.settled:
		return true
	default:
		return false
	}
}

// Admit implements workspace.Gatekeeper.
func (m *Manager) Admit(ctx context.Context, visit workspace.Visit) gateway.Verdict {
	s := m.sessionOf(visit)
	key := reachKey{root: visit.Space.Root, address: visit.Address}
	if s != nil {
		key.session = s.id
	}
	r := m.reachFor(key, s, visit)
	var unseen <-chan time.Time
	// The agent has the screen there, so only its own words can lead the user to the question.
	if s != nil && s.View().Kind == ext.KindTerminal {
		unseen = time.After(terminalPatience)
	}
	select {
	case <-r.settled:
	case <-unseen:
	case <-ctx.Done():
	}
	m.reaches.mu.Lock()
	defer m.reaches.mu.Unlock()
	host := policy.HostRule(visit.Address)
	switch fresh := r.isSettled() && r.signIn && !r.missed; {
	case !r.isSettled():
		r.missed = true
		return gateway.Verdict{Why: "Lanehand's sandbox is waiting for the user to allow " + host + ", which they can do with `lanehand questions`."}
	case fresh:
		r.missed = true
		return gateway.Verdict{Why: "The user has allowed " + host + ", and their sign-in for it is now in place. Run the command again."}
	case !r.allowed:
		r.missed = true
		return gateway.Verdict{Why: fmt.Sprintf("Lanehand's sandbox refused %s. %s. Do not look for another way to reach it.", host, r.ruling)}
	}
	return gateway.Verdict{Allowed: true, Named: r.named}
}

// sessionOf finds the session whose agent has the door, or else the one at work in the checkout.
func (m *Manager) sessionOf(visit workspace.Visit) *Session {
	m.mu.Lock()
	var working []*Session
	for hash, held := range m.tokens {
		if visit.Space.Guest != nil && visit.Space.Guest.Door == hash {
			defer m.mu.Unlock()
			return held.session
		}
		if held.session != nil {
			working = append(working, held.session)
		}
	}
	m.mu.Unlock()
	var found *Session
	var latest int64
	for _, s := range working {
		s.mu.Lock()
		rank := s.record.Updated
		if s.running != nil || s.held != nil {
			rank *= 2
		}
		if s.record.Root == visit.Space.Root && rank > latest {
			found, latest = s, rank
		}
		s.mu.Unlock()
	}
	return found
}

// reachFor returns the ruling in force, or starts on one. A question outlasts the connection that raised it.
func (m *Manager) reachFor(key reachKey, s *Session, visit workspace.Visit) *reach {
	_, key.byAgent = policy.MatchHost(visit.Model, visit.Address)
	m.reaches.mu.Lock()
	defer m.reaches.mu.Unlock()
	last := m.reaches.all[key]
	if last != nil && (!last.isSettled() || time.Now().Before(last.ends)) {
		return last
	}
	maps.DeleteFunc(m.reaches.all, func(_ reachKey, old *reach) bool { return old.isSettled() && time.Since(old.made) > answerLasts })
	r := &reach{settled: make(chan struct{}), made: time.Now()}
	m.reaches.all[key] = r
	go func() {
		defer close(r.settled)
		m.rule(r, s, visit)
		// The history has a host once in a while, however often a rule lets it through.
		if last != nil && last.ruling == r.ruling && time.Since(last.made) < answerLasts {
			r.made = last.made
		} else {
			m.History.Add(ext.Decision{Session: key.session, Action: "reach " + policy.HostRule(key.address), Allowed: r.allowed, By: r.by, Note: r.note()})
		}
	}()
	return r
}

func (m *Manager) rule(r *reach, s *Session, visit workspace.Visit) {
	r.ends = time.Now().Add(ruleLasts)
	var err error
	if visit.Space.Settings, err = settings.Load(visit.Space.Scope); err != nil {
		r.by = "an error in the settings: " + err.Error()
		return
	}
	registries, holder := visit.Space.Registries(), ""
	if s != nil {
		holder = s.id
	}
	var quiet []string
	if visit.Space.Guest != nil && !s.isReaching() {
		quiet = visit.Space.Guest.Quiet
	}
	for _, list := range []struct {
		rules   []string
		allowed bool
		by      string
	}{
		{visit.Space.Settings.Sandbox.Network, true, "[sandbox] network"},
		{m.Grants.Hosts(holder), true, "an earlier answer"},
		{visit.Model, true, "the agent's set-up"},
		{slices.DeleteFunc(slices.Clone(registries.Addresses), registries.HasSignIn), true, "your package settings"},
		{policy.Registries, true, "the list of package registries"},
		{slices.Concat(policy.Telemetry, quiet), false, "the list of hosts that no work needs; [sandbox] network overrides it"},
	} {
		if rule, found := policy.MatchHost(list.rules, visit.Address); found {
			r.allowed, r.by = list.allowed, list.by
			r.named = policy.NamesExactly(rule) && !slices.Contains(policy.Registries, rule)
			return
		}
	}
	m.askToReach(r, s, visit, registries.HasSignIn(visit.Address))
}

// Granted implements workspace.Gatekeeper.
func (m *Manager) Granted(root string) []string {
	rules := m.Grants.Hosts("")
	for _, id := range m.Grants.Holders(policy.ReachHost) {
		if s, err := m.Get(id); err == nil && s.isAtWorkIn(root) {
			rules = append(rules, m.Grants.Hosts(id)...)
		}
	}
	m.reaches.mu.Lock()
	defer m.reaches.mu.Unlock()
	for key, ends := range m.reaches.once {
		if key.root == root && time.Now().Before(ends) {
			rules = append(rules, key.address)
		}
	}
	return rules
}

func (s *Session) isAtWorkIn(root string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Root == root && (s.driving || s.link != nil || s.held != nil)
}

func (t *Turn) noteReaching(call agents.ToolCall) {
	ended := slices.Contains([]agents.Status{agents.Completed, agents.Failed, agents.Cancelled}, call.Status)
	if delete(t.reaching, call.ID); !ended && (call.Kind == agents.KindExecute || call.Kind == agents.KindFetch) {
		t.reaching[call.ID] = true
	}
}

func (s *Session) isReaching() (reaching bool) {
	if s != nil {
		s.duringTurn(func(t *Turn) { reaching = len(t.reaching) > 0 })
	}
	return reaching
}
