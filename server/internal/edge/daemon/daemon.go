// Package daemon serves the API on a repository's private socket, and starts and reaches that daemon for clients.
package daemon

import (
	"context"
	"errors"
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

// daemon has a goroutine that accepts connections on each socket, and two for each connection: a reader and a writer
// of events. One more waits for nudges. Run's own waits for the reason to stop, and then ends them all.
type daemon struct {
	Config
	built   int64
	log     *zap.Logger
	hub     *Hub
	service Service
	// stop ends ctx, after which no client is admitted.
	ctx  context.Context
	stop context.CancelFunc
	// opened closes once service is set. Before that, only probes are answered.
	opened chan struct{}

	mu      sync.Mutex
	clients map[*client]bool
	idle    *time.Timer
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
	if err := note(config.StateDir, pidFile, os.Getpid()); err != nil {
		return err
	}
	log, closeLog, err := openLog(config.StateDir)
	if err != nil {
		return unwritable(err)
	}
	defer closeLog()
	if err := proc.HoldSelf(filepath.Join(config.StateDir, programFile)); err != nil {
		log.Warn("cannot hold on to the binary", zap.Error(err))
	}

	d := &daemon{
		Config: config, built: builtAt(), log: log, opened: make(chan struct{}),
		hub: &Hub{watchers: map[*client]bool{}}, clients: map[*client]bool{},
	}
	d.ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	// It listens for as long as it has the lock, so that a long recovery or shutdown is not taken for silence.
	sockets := &sockets{stateDir: config.StateDir, log: log, serve: d.serve}
	defer sockets.close()
	if err := sockets.listen(); err != nil {
		return err
	}
	go onNudge(sockets.mend)
	d.service, err = config.Open(d.hub, log)
	if err != nil {
		return err
	}
	defer d.dismissClients()
	defer func() { err = errors.Join(err, d.service.Close()) }()
	defer d.stop()
	d.route(d.service.Router())

	log.Info("started", zap.Int("pid", os.Getpid()), zap.String("version", config.Version))
	d.mu.Lock()
	d.idle = time.AfterFunc(config.IdleExit, d.exitIfIdle)
	d.mu.Unlock()
	close(d.opened)
	select {
	case <-d.ctx.Done():
		log.Info("stopping")
	case <-d.service.Displaced():
		log.Info("stopping, as the repository has been moved or deleted")
	}
	return nil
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
		d.stop()
	}
	return d.ctx.Err() != nil
}

func (d *daemon) admit(c *client) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return false
	}
	d.clients[c] = true
	d.idle.Stop()
	context.AfterFunc(c.conn.Context(), func() { d.forget(c) })
	return true
}

func (d *daemon) forget(c *client) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.clients, c)
	if len(d.clients) == 0 {
		d.idle.Reset(d.IdleExit)
	}
}

// dismissClients gives replies that are on their way a moment to arrive.
func (d *daemon) dismissClients() {
	var drained sync.WaitGroup
	d.mu.Lock()
	for c := range d.clients {
		drained.Go(func() {
			defer time.AfterFunc(time.Second, func() { _ = c.conn.Close() }).Stop()
			_ = c.conn.Drain()
		})
	}
	d.mu.Unlock()
	drained.Wait()
}
