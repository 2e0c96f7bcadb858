// Package daemon serves the API on a repository's private socket, and starts and reaches that daemon for clients.
package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// Service is the application that a daemon hosts.
type Service interface {
	Router() ext.Router
	// Authenticate returns the role and session that a token stands for.
	Authenticate(token string) (ext.Caller, error)
	// Busy reports whether work runs or is due.
	Busy() bool
	// Displaced looks whether the repository has been moved or deleted. The channel closes once that is seen, by anyone.
	Displaced() <-chan struct{}
	Close() error
}

// Config describes a daemon to run.
type Config struct {
	StateDir string
	Version  string
	// ToolsURL is where the service serves MCP.
	ToolsURL string
	// IdleExit is how long it stays with no client and no work, so that the next command is quick.
	IdleExit time.Duration
	Open     func(*Hub, *zap.Logger) (Service, error)
}

// daemon has one goroutine that accepts connections, and two for each: a reader and a writer of events.
// Run's own goroutine waits for the reason to stop, and then ends them all.
type daemon struct {
	Config
	built   int64
	log     *zap.Logger
	hub     *Hub
	service Service
	stop    context.CancelFunc
	// hosts holds the ids of the processes that run a terminal session's agent.
	hosts sync.Map

	mu      sync.Mutex
	clients map[*client]bool
	idle    *time.Timer
	leaving bool
}

// Run serves until ctx ends, a client stops it, it has been idle, or its repository is gone.
// It returns at once if another daemon has the lock.
func Run(ctx context.Context, config Config) (err error) {
	if err := os.MkdirAll(config.StateDir, 0o700); err != nil {
		return unwritable(err)
	}
	lock := flock.New(filepath.Join(config.StateDir, lockFile))
	if locked, err := lock.TryLock(); !locked {
		return unwritable(err)
	}
	defer lock.Close()
	log, closeLog, err := openLog(config.StateDir)
	if err != nil {
		return unwritable(err)
	}
	defer closeLog()
	if err := proc.HoldSelf(filepath.Join(config.StateDir, programFile)); err != nil {
		log.Warn("cannot hold on to the binary", zap.Error(err))
	}

	d := &daemon{Config: config, built: builtAt(), log: log, hub: &Hub{watchers: map[*client]bool{}}, clients: map[*client]bool{}}
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	if d.service, err = config.Open(d.hub, log); err != nil {
		return err
	}
	defer d.dismissClients()
	defer func() { err = errors.Join(err, d.service.Close()) }()
	d.route(d.service.Router())
	listener, err := listen(config.StateDir)
	if err != nil {
		return err
	}
	defer listener.Close()
	agents, err := listenForAgents(listener)
	if err != nil {
		return err
	}
	defer agents.Close()

	log.Info("started", zap.Int("pid", os.Getpid()), zap.String("version", config.Version))
	d.mu.Lock()
	d.idle = time.AfterFunc(config.IdleExit, d.exitIfIdle)
	d.mu.Unlock()
	go d.accept(listener)
	go d.accept(agents)
	select {
	case <-ctx.Done():
		log.Info("stopping")
	case <-d.service.Displaced():
		log.Info("stopping, as the repository has been moved or deleted")
	}
	return nil
}

func (d *daemon) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			d.log.Warn("cannot accept a client", zap.Error(err))
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go d.serve(conn)
	}
}

func (d *daemon) route(router ext.Router) {
	ext.Handle(router, ext.DaemonStatus, func(context.Context, ext.None) (ext.DaemonInfo, error) { return d.info(), nil })
	ext.Handle(router, ext.DaemonStop, func(context.Context, ext.None) (ext.DaemonInfo, error) {
		d.stop()
		return d.info(), nil
	})
	ext.Handle(router, ext.DaemonRetire, func(context.Context, ext.None) (ext.DaemonInfo, error) {
		if !d.leaveIfUnused(1) {
			return ext.DaemonInfo{}, ext.Errorf(ext.Conflict, "the daemon is in use")
		}
		return d.info(), nil
	})
}

func (d *daemon) info() ext.DaemonInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	return ext.DaemonInfo{
		PID: os.Getpid(), Version: d.Version, Built: d.built, Revision: ext.Revision,
		Clients: len(d.clients), Goroutines: runtime.NumGoroutine(), Busy: d.service.Busy(), Log: filepath.Join(d.StateDir, logFile), Tools: d.ToolsURL,
	}
}

func (d *daemon) exitIfIdle() {
	if !d.leaveIfUnused(0) && d.info().Clients == 0 {
		d.idle.Reset(d.IdleExit)
	}
}

// leaveIfUnused decides under the lock that admits clients, so none is let in and then dropped.
func (d *daemon) leaveIfUnused(clients int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.clients) <= clients && !d.service.Busy() {
		d.leaving = true
		d.stop()
	}
	return d.leaving
}

func (d *daemon) admit(c *client) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.leaving {
		d.clients[c] = true
		d.idle.Stop()
	}
	return !d.leaving
}

func (d *daemon) forget(c *client) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if delete(d.clients, c); len(d.clients) == 0 {
		d.idle.Reset(d.IdleExit)
	}
}

// dismissClients gives replies that are on their way a moment to arrive.
func (d *daemon) dismissClients() {
	var drained sync.WaitGroup
	d.mu.Lock()
	d.leaving = true
	for c := range d.clients {
		drained.Go(func() {
			defer time.AfterFunc(time.Second, func() { _ = c.conn.Close() }).Stop()
			_ = c.conn.Drain()
		})
	}
	d.mu.Unlock()
	drained.Wait()
}
