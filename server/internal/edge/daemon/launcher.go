package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

const (
	startLimit = time.Minute
	retryEvery = 2 * time.Millisecond
)

const restartClient = "restart the editor or the agent that runs this copy of Lanehand, or upgrade it"

// ErrNotRunning reports that a repository has no daemon.
var ErrNotRunning = errors.New("no daemon is running for this repository")

// Launcher reaches the daemon of a folder's repository.
type Launcher struct {
	// StateDir finds the state folder of the repository that dir is in.
	StateDir func(ctx context.Context, dir string) (string, error)
	Log      *zap.Logger
}

// Visit describes a client.
type Visit struct {
	Kind ext.ClientKind
	Dir  string
	// Env is nil for our own.
	Env proc.Env
	// OnEvent, if set, gets each event in order. It must not wait for the daemon.
	OnEvent func(wire.Event)
	// OnSilence, if set, hears that the daemon has stopped answering during a call, which goes on waiting.
	OnSilence func(error)
}

// Connection is a greeted connection to a daemon.
type Connection struct {
	*wire.Conn
	Info      ext.DaemonInfo
	stateDir  string
	onSilence func(error)
	// silent is true from when onSilence is told until a call ends.
	silent atomic.Bool
}

// Attach connects to a daemon that is already running, or returns ErrNotRunning.
func (l Launcher) Attach(ctx context.Context, visit Visit) (*Connection, error) {
	stateDir, err := l.StateDir(ctx, visit.Dir)
	if err != nil {
		return nil, err
	}
	return l.attach(ctx, stateDir, visit)
}

// InProject reports whether a folder is in a git repository, or in one where Lanehand has been used without.
func (l Launcher) InProject(ctx context.Context, dir string) bool {
	stateDir, err := l.StateDir(ctx, dir)
	if err == nil {
		_, err = os.Stat(filepath.Dir(stateDir))
	}
	return err == nil
}

// Connect connects to the daemon, starting one if there is none and replacing an idle one from an older binary.
func (l Launcher) Connect(ctx context.Context, visit Visit) (*Connection, error) {
	stateDir, err := l.StateDir(ctx, visit.Dir)
	if err != nil {
		return nil, err
	}
	c, err := l.attach(ctx, stateDir, visit)
	if err == nil && c.isOlder() {
		if _, refused := ext.DaemonRetire.Call(ctx, c, ext.None{}); refused == nil {
			err = ErrNotRunning
			_ = c.Close()
		}
	}
	if errors.Is(err, ErrNotRunning) {
		c, err = l.start(ctx, stateDir, visit)
	}
	if err == nil && c.Info.Revision != ext.Revision {
		_ = c.Close()
		if c.Info.Revision > ext.Revision {
			return nil, fmt.Errorf("the running daemon (version %s) is newer, and speaks another protocol; %s", c.Info.Version, restartClient)
		}
		return nil, fmt.Errorf("the running daemon (version %s, pid %d) is in use and speaks another protocol; let its work end, then run `lanehand daemon stop`", c.Info.Version, c.Info.PID)
	}
	return c, err
}

// isOlder goes by the protocol too, since the time of a binary says only when it was built or copied.
func (c *Connection) isOlder() bool {
	if c.Info.Revision != ext.Revision {
		return c.Info.Revision < ext.Revision
	}
	return c.Info.Built < builtAt()
}

// attach waits for a daemon that has the lock, for as long as that shows life: it may be starting, or on its way out.
func (l Launcher) attach(ctx context.Context, stateDir string, visit Visit) (*Connection, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go watch(ctx, stateDir, giveUp)
	defer time.AfterFunc(startLimit, func() { giveUp(notReady(stateDir)) }).Stop()
	for {
		c, err := l.greet(ctx, stateDir, visit)
		if err != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !errors.Is(err, ErrNotRunning) || !locked(stateDir) {
			return c, err
		}
		nudge(pidOf(stateDir))
		time.Sleep(retryEvery)
	}
}

func (l Launcher) greet(ctx context.Context, stateDir string, visit Visit) (*Connection, error) {
	socket, err := dial(stateDir)
	if err != nil {
		return nil, ErrNotRunning
	}
	c := &Connection{Conn: wire.New(socket, l.Log), stateDir: stateDir, onSilence: visit.OnSilence}
	c.Serve(func(_ context.Context, m *wire.Message) (any, error) {
		visit.OnEvent(wire.Event{Name: m.Method, Payload: slices.Clone(m.Params)})
		return nil, nil
	})
	greeting := ext.Greeting{Kind: visit.Kind, Dir: visit.Dir, Env: visit.Env.With(), Token: visit.Env.Get(ext.TokenVariable), Watch: visit.OnEvent != nil}
	c.Info, err = ext.Hello.Call(ctx, c.Conn, greeting)
	if err != nil {
		_ = c.Close()
		if errors.Is(err, wire.ErrClosed) {
			return nil, ErrNotRunning // it was on its way out
		}
		return nil, err
	}
	// A copy of a repository has the address of the original's daemon.
	if theirs := filepath.Dir(c.Info.Log); theirs != stateDir && !sameFolder(theirs, stateDir) {
		_ = c.Close()
		return nil, ErrNotRunning
	}
	return c, nil
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// Call implements ext.Client. It outwaits a silence, since the request may yet take effect.
func (c *Connection) Call(ctx context.Context, method string, params, result any) error {
	if c.onSilence != nil {
		defer c.silent.Store(false)
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		go watch(waiting, c.stateDir, func(err error) {
			if !errors.Is(err, ErrNotRunning) && !c.silent.Swap(true) {
				c.onSilence(err)
			}
		})
	}
	return c.Conn.Call(ctx, method, params, result)
}

// Stop ends the daemon and waits until it has put everything away.
func (c *Connection) Stop(ctx context.Context) error {
	// The daemon may be gone before its answer is out.
	if _, err := ext.DaemonStop.Call(ctx, c, ext.None{}); err != nil && !errors.Is(err, wire.ErrClosed) {
		return err
	}
	<-c.Context().Done()
	// An attached editor starts another at once, which then holds the lock.
	for deadline := time.Now().Add(time.Second); locked(c.stateDir) && time.Now().Before(deadline); {
		time.Sleep(retryEvery)
	}
	return nil
}
