package daemon

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

// maxRequest has room for both versions of the largest file that an editor can report as saved.
const maxRequest = 128 << 20

var errNoToken = ext.Errorf(ext.Forbidden,
	"only the user can do this, not an agent or a command that it runs without its session's token")

// client is a connection as the daemon sees it.
type client struct {
	conn *wire.Conn
	pid  int
	// caller is set by the greeting, before any other request is read.
	caller *ext.Caller
	// hosting is true for a command that runs a terminal session's agent.
	hosting atomic.Bool
	events  *wire.Inbox
	// writing keeps the events in order.
	writing sync.Mutex
}

func (d *daemon) serve(socket net.Conn) {
	c := &client{conn: wire.New(socket, d.log), pid: peerPID(socket), events: wire.NewInbox()}
	defer c.conn.Close()
	c.conn.Serve(func(ctx context.Context, m *wire.Message) (any, error) {
		if m.Method == probeMethod {
			return nil, nil
		}
		<-d.opened
		select {
		case <-d.service.Displaced():
			return nil, c.conn.Close() // the client starts a daemon where the repository is now
		default:
		}
		if c.caller == nil {
			return d.greet(c, m, socket)
		}
		if len(m.Params) > maxRequest {
			return nil, ext.Errorf(ext.Invalid, "the request is over the limit of %d MiB; name files instead of quoting them", maxRequest>>20)
		}
		// A client that does not read gets no more work begun, so replies cannot pile up.
		c.conn.AwaitWrites()
		m.Release()
		if m.Method == ext.TerminalOpen.Name || m.Method == ext.TerminalHold.Name {
			c.hosting.Store(true)
		}
		// The events that a request caused arrive before its reply.
		defer c.flush()
		return d.service.Router().Serve(ext.WithCaller(ctx, *c.caller), m.Method, m.Params)
	})
	for {
		select {
		case <-c.events.Ready():
			c.flush()
		case <-c.conn.Context().Done():
			return
		}
	}
}

func (c *client) flush() {
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, event := range c.events.Take() {
		if c.conn.Notify(event.Name, wire.Raw(event.Payload)) != nil {
			return
		}
	}
}

func (d *daemon) greet(c *client, m *wire.Message, socket net.Conn) (any, error) {
	if !d.admit(c) {
		return nil, c.conn.Close() // the client waits for this daemon to go, and starts another
	}
	var greeting ext.Greeting
	if m.Method != ext.Hello.Name || ext.Unmarshal(m.Params, &greeting) != nil || !filepath.IsAbs(greeting.Dir) {
		return nil, ext.Errorf(ext.Invalid, "a connection starts with %s and an absolute folder", ext.Hello.Name)
	}
	caller := ext.Caller{Role: ext.RoleUser}
	if greeting.Token != "" {
		var err error
		if caller, err = d.service.Authenticate(greeting.Token); err != nil {
			return nil, err
		}
	} else if isAgentSocket(socket) {
		return nil, errNoToken
	} else if greeting.Kind == ext.ClientAgent || d.startedByUs(c.pid) {
		caller.Role = ext.RoleAgent
	}
	// A session keeps its own folder and environment, whatever its shell says.
	if caller.Session == "" {
		caller.Dir, caller.Env = greeting.Dir, greeting.Env
	}
	caller.Client = greeting.Kind
	c.caller = &caller
	if greeting.Watch {
		d.hub.watch(c)
	}
	return d.info(), nil
}

// startedByUs knows an agent's shell even when it has dropped its token.
func (d *daemon) startedByUs(pid int) bool {
	hosts := map[int]bool{}
	d.mu.Lock()
	for c := range d.clients {
		hosts[c.pid] = hosts[c.pid] || c.hosting.Load()
	}
	d.mu.Unlock()
	for pid > 1 {
		pid = proc.Parent(pid)
		if hosts[pid] && pid > 1 || pid == os.Getpid() {
			return true
		}
	}
	return false
}
