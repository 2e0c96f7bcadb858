package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// Server is one of the user's MCP servers. Each connection has a goroutine of its own, and no lock is held while a
// server is waited for, so one that hangs holds up only those who call it.
type Server struct {
	changed func()

	mu      sync.Mutex
	spec    Spec
	current *connection
	// since is when the user last had reason to expect a start: the first use, or a reconnect.
	since time.Time
	// abandonSignIn ends a sign-in that waits for the browser.
	abandonSignIn context.CancelFunc
	closed        bool
	// calls counts those under way, and idle ends a connection that nobody has wanted for a while.
	calls int
	idle  *time.Timer
}

// connection is one attempt to reach a server. Its session, tools and err belong to the Server's lock.
type connection struct {
	stop context.CancelFunc
	// ready is closed once it has answered or failed, and ended once nothing of it is left.
	ready, ended chan struct{}
	session      *sdk.ClientSession
	tools        []ext.OfferedTool
	err          error
	failedAt     time.Time
}

// State is what the picker shows of a server.
type State struct {
	Status ext.GroupStatus
	Detail string
	// Tools stay listed after a server has gone away, since a call starts it again.
	Tools    []ext.OfferedTool
	SignedIn bool
}

// retryAfter keeps a broken server from being started for every request.
const retryAfter = time.Minute

// Start connects in the background, unless that is done, under way, or has only just failed.
func (s *Server) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepAwake()
	if c := s.current; c == nil || errors.Is(c.err, errResting) {
		s.since = time.Now()
		s.connect()
	} else if c.err != nil && time.Since(c.failedAt) > retryAfter {
		s.connect()
	}
}

// restAfter frees the servers of finished tasks and of settings that are gone.
const restAfter = 30 * time.Minute

var errResting = errors.New("it was not in use")

// keepAwake puts off the rest. The caller holds the lock.
func (s *Server) keepAwake() {
	if s.idle == nil {
		s.idle = time.AfterFunc(restAfter, s.rest)
	}
	s.idle.Reset(restAfter)
}

func (s *Server) rest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.current; s.calls > 0 {
		s.keepAwake()
	} else if c != nil && c.err == nil {
		c.err = errResting
		c.stop()
	}
}

// Reconnect drops the connection and makes a new one in the background.
func (s *Server) Reconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = time.Now()
	s.connect()
}

// Await returns when the server has answered or failed, or has had its patience. All callers share that allowance.
func (s *Server) Await(ctx context.Context, patience time.Duration) {
	s.mu.Lock()
	c, left := s.current, patience-time.Since(s.since)
	s.mu.Unlock()
	if c == nil || left <= 0 {
		return
	}
	select {
	case <-c.ready:
	case <-ctx.Done():
	case <-time.After(left):
	}
}

// State describes the server as it is now.
func (s *Server) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.current
	if c == nil {
		return State{Status: ext.GroupIdle}
	}
	state := State{Status: ext.GroupConnected, Tools: c.tools, SignedIn: s.spec.URL != "" && s.spec.vault().holds()}
	switch {
	case errors.Is(c.err, errResting):
		state.Status = ext.GroupIdle
	case errors.Is(c.err, errUnauthorized):
		state.Status, state.Detail = ext.GroupNeedsAuthorization, fmt.Sprintf("Sign in from the tools picker, or with `lanehand tools sign-in %s`.", s.spec.Name)
	case c.err != nil:
		state.Status, state.Detail = ext.GroupMissing, fmt.Sprintf("%v. Check [mcp.%s] in your settings, then reconnect.", c.err, s.spec.Name)
	case c.session == nil:
		state.Status = ext.GroupConnecting
	}
	return state
}

// Call runs a tool. A server that has gone away is started again first; a call is never sent twice.
func (s *Server) Call(ctx context.Context, tool string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	s.mu.Lock()
	if s.current == nil || s.current.err != nil {
		s.connect()
	}
	c, name := s.current, s.spec.Name
	s.calls++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls--
	}()
	select {
	case <-c.ready:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s.mu.Lock()
	session, err := c.session, c.err
	s.mu.Unlock()
	var result *sdk.CallToolResult
	if err == nil {
		result, err = session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	}
	if errors.Is(err, errUnauthorized) || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, sdk.ErrSessionMissing) {
		s.fail(c, err)
	}
	if err != nil {
		return nil, fmt.Errorf("the MCP server %s failed: %w", name, err)
	}
	return result, nil
}

// connect replaces the connection. The caller holds the lock.
func (s *Server) connect() {
	ctx, stop := context.WithCancel(context.Background())
	if s.closed {
		stop()
	}
	s.keepAwake()
	old, spec := s.current, s.spec
	c := &connection{stop: stop, ready: make(chan struct{}), ended: make(chan struct{})}
	if s.current = c; old != nil {
		c.tools = old.tools
		old.stop()
	}
	go func() {
		defer close(c.ended)
		defer stop()
		if old != nil {
			// It may hold a port or a lock that the new one needs.
			<-old.ended
		}
		ready := sync.OnceFunc(func() { close(c.ready) })
		defer ready()
		s.fail(c, spec.serve(ctx, func(session *sdk.ClientSession, tools []ext.OfferedTool) {
			s.mu.Lock()
			c.session, c.tools = session, tools
			s.mu.Unlock()
			ready()
			s.changed()
		}))
	}()
}

func (s *Server) fail(c *connection, err error) {
	s.mu.Lock()
	if c.err == nil {
		c.err, c.failedAt = err, time.Now()
	}
	s.mu.Unlock()
	s.changed()
}

// inherit keeps the latest environment for the next start, in which a missing program or variable may be there.
func (s *Server) inherit(env proc.Env) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spec.Inherited = env
}

func (s *Server) close() {
	s.mu.Lock()
	s.closed = true
	c, abandon := s.current, s.abandonSignIn
	s.mu.Unlock()
	if abandon != nil {
		abandon()
	}
	if c != nil {
		c.stop()
		<-c.ended
	}
}
