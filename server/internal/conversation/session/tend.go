package session

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// tender looks after the sandbox of one agent. Its goroutine ends when the agent's token is revoked.
type tender struct {
	m     *Manager
	space workspace.Workspace
	held  *credential
	// seen has the ports that commands listened on at the last look, and published those that the machine has a port for.
	seen      map[int]int
	published map[int]net.Listener
	// trouble is the last error that was logged.
	trouble string
}

// How often a sandbox is looked at, while its agent is at work and while it is not.
const (
	tendBusy = 500 * time.Millisecond
	tendIdle = time.Minute
)

// tend follows the start of an agent in a sandbox.
func (m *Manager) tend(space workspace.Workspace) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if held := m.tokens[space.Guest.Door]; held != nil && held.space == nil {
		held.space, held.revoked, held.prompted = &space, make(chan struct{}), make(chan struct{}, 1)
		m.tending.Go((&tender{m: m, space: space, held: held, published: map[int]net.Listener{}}).run)
	}
}

func (t *tender) run() {
	defer t.leave()
	for alive, pause := true, tendBusy; alive; {
		select {
		case <-time.After(pause):
		case <-t.held.prompted:
			pause = tendBusy
			continue
		case <-t.held.revoked:
			alive = false
		case <-t.m.closed:
			alive = false
		}
		t.report(t.space.Tend())
		t.m.mu.Lock()
		s := t.held.session
		t.m.mu.Unlock()
		busy := s != nil && (s.isBusy() || len(t.seen) > 0)
		if pause = tendIdle; busy {
			pause = tendBusy
			t.followServers(s, alive)
		}
	}
}

func (t *tender) leave() {
	err := t.space.Leave()
	t.report(err)
	t.m.mu.Lock()
	ended := t.held.ended
	t.m.mu.Unlock()
	if ended && err == nil {
		t.space.Vacate()
	}
}

// isBusy reports whether the session's agent may be doing something.
func (s *Session) isBusy() bool {
	s.mu.Lock()
	busy := s.driving || s.record.Kind == ext.KindTerminal
	s.mu.Unlock()
	return busy || s.Stirred()
}

func (t *tender) report(err error) {
	if err != nil && err.Error() != t.trouble {
		t.trouble = err.Error()
		t.m.Log.Warn("cannot keep a sandbox up to date", zap.Error(err))
	}
}

// followServers publishes a port once it has been listened on for a moment, which a test's own server seldom is.
func (t *tender) followServers(s *Session, alive bool) {
	s.mu.Lock()
	agent := s.link
	s.mu.Unlock()
	var now map[int]int
	if alive {
		now = t.space.Servers()
	}
	maps.DeleteFunc(now, func(_, pid int) bool { return agent != nil && slices.Contains(agent.own, pid) })
	before := len(t.published)
	var opened []ext.Server
	for port, listener := range t.published {
		if now[port] == 0 {
			_ = listener.Close()
			delete(t.published, port)
		}
	}
	for port := range now {
		if t.seen[port] == 0 || t.published[port] != nil {
			continue
		}
		if listener, err := t.space.Publish(port); err == nil {
			t.published[port] = listener
			opened = append(opened, t.server(port))
		}
	}
	if t.seen = now; len(opened) > 0 || len(t.published) != before {
		t.show(s, opened)
	}
}

func (t *tender) server(port int) ext.Server {
	return ext.Server{Port: port, URL: "http://" + t.published[port].Addr().String()}
}

func (t *tender) show(s *Session, opened []ext.Server) {
	var servers []ext.Server
	for _, port := range slices.Sorted(maps.Keys(t.published)) {
		servers = append(servers, t.server(port))
	}
	s.note(func(*record) { s.servers.Store(&servers) })
	for _, server := range opened {
		s.Tell(ext.Notice{Level: ext.LevelInfo, Text: fmt.Sprintf("The agent's server on port %d is at %s", server.Port, server.URL)})
	}
	if s.Task() != "" {
		ext.BoardChanged.Publish(t.m.Events, ext.None{})
	}
}

// Servers lists those that the session's agent has running in its sandbox.
func (s *Session) Servers() []ext.Server {
	if servers := s.servers.Load(); servers != nil {
		return *servers
	}
	return nil
}
