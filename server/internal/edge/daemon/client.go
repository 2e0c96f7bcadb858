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
	// kind and caller are set by the greeting, before any other request is read.
	kind   ext.ClientKind
	caller *ext.Caller
	// hosting is true for a command that runs a terminal session's agent.
	hosting atomic.Bool

	// queue and queued belong to the Hub's lock.
	queue   []queuedEvent
	queued  int
	wake    chan struct{}
	writing sync.Mutex
}

func (d *daemon) serve(socket net.Conn) {
	c := &client{conn: wire.New(socket, d.log), wake: make(chan struct{}, 1)}
	defer c.conn.Close()
	defer d.hub.unwatch(c)
	pid := peerPID(socket)
	defer func() {
		if c.hosting.Load() {
			d.hosts.Delete(pid)
		}
	}()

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
			d.hosts.Store(pid, true)
			c.hosting.Store(true)
		}
		// The events that a request caused arrive before its reply.
		defer d.hub.flush(c)
		return d.service.Router().Serve(ext.WithCaller(ctx, *c.caller), m.Method, m.Params)
	})
	for {
		select {
		case <-c.wake:
			d.hub.flush(c)
		case <-c.conn.Context().Done():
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
	} else if greeting.Kind == ext.ClientAgent || d.startedByUs(peerPID(socket)) {
		caller.Role = ext.RoleAgent
	}
	// A session keeps its own folder and environment, whatever its shell says.
	if caller.Session == "" {
		caller.Dir, caller.Env = greeting.Dir, greeting.Env
	}
	caller.Client = greeting.Kind
	c.kind, c.caller = greeting.Kind, &caller
	if greeting.Watch {
		d.hub.watch(c)
	}
	return d.info(), nil
}

// startedByUs knows an agent's shell even when it has dropped its token.
func (d *daemon) startedByUs(pid int) bool {
	for pid > 1 {
		pid = proc.Parent(pid)
		if _, isHost := d.hosts.Load(pid); isHost && pid > 1 || pid == os.Getpid() {
			return true
		}
	}
	return false
}
