package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/internal/tools/dap"
	"lanehand/server/proc"
)

type object = map[string]any

// debuggee is one program with its adapter. A request holds turn; the connection's reader only notes events, under mu.
type debuggee struct {
	Place
	plan      plan
	id, owner string
	ctx       context.Context
	cancel    context.CancelFunc
	forget    func()
	idle      *time.Timer
	turn      chan struct{}
	// news is signalled by each event that a request may be waiting for.
	news chan struct{}

	// These belong to whoever holds turn.
	// conns has the adapter's first session, and then one for each process or thread that it has asked us to follow.
	// conn is the one that has stopped last, or else the newest.
	conns      []*dap.Conn
	conn       *dap.Conn
	port       int
	runner     *proc.Process
	offers     gjson.Result
	breaks     []breakpoint
	exceptions ext.Exceptions
	entry      string
	frames     []frame
	focus      int
	notes      []string
	// links gives the path by which the adapter knows a source, where that is not its own. linked is the reverse.
	links, linked map[string]string

	mu          sync.Mutex
	cleanups    []func()
	initialized bool
	// stop is the event that the program is stopped at, and stoppedIn its place in conns.
	stop      gjson.Result
	stoppedIn int
	// laterStops are those of other threads, where each stops by itself.
	laterStops []gjson.Result
	// children are the further sessions that the adapter asks for.
	children []gjson.Result
	ended    bool
	exitCode string
	output   []byte
}

// launch starts the adapter and the program, with its breakpoints.
func (d *debuggee) launch(ctx context.Context, launch ext.DebugLaunch) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("the program did not start within %s", startLimit))
	defer cancel()
	if launch.StopOnEntry {
		d.entry = d.plan.entry
	}
	if err := d.noteBreaks(ext.DebugBreaks{Add: launch.Breakpoints, Exceptions: cmp.Or(launch.Exceptions, ext.StopUncaught)}); err != nil {
		return err
	}
	adapter, err := d.startAdapter(ctx)
	if err != nil {
		return err
	}
	gate := ""
	if d.plan.runner.Argv != nil {
		if gate, err = d.startRunner(ctx); err != nil {
			return err
		}
	}
	if err = d.configure(ctx, d.plan.launch); err != nil {
		return fmt.Errorf("cannot start the program: %w\n%s", err, strings.TrimSpace(d.takeOutput()+"\n"+adapter.Stderr()))
	}
	if gate != "" {
		return os.Remove(gate)
	}
	return nil
}

func (d *debuggee) startAdapter(ctx context.Context) (*proc.Process, error) {
	scratch := filepath.Join(userdir.Cache(d.Env), "debug", fmt.Sprint(os.Getpid(), "-", d.id))
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o700)); err != nil {
		return nil, err
	}
	d.atEnd(func() { _ = os.RemoveAll(scratch) })
	if d.plan.builds {
		d.plan.launch["output"] = filepath.Join(scratch, "program.exe")
	}
	if d.plan.runner.Aliases != nil {
		if err := d.layOutSources(scratch); err != nil {
			return nil, err
		}
	}
	argv, port, err := withPort(d.plan.adapter)
	if err != nil {
		return nil, err
	}
	d.port = port
	writable := []string{scratch}
	if d.plan.holds != "" {
		writable = append(writable, d.plan.holds)
	}
	cmd, err := d.command(argv, d.plan.dir, writable...)
	if err != nil {
		return nil, err
	}
	if d.port != 0 {
		adapter, err := proc.Start(cmd)
		if err != nil {
			return nil, err
		}
		d.atEnd(adapter.Stop)
		return adapter, d.dial(ctx, adapter.Done(), adapter.Stderr)
	}
	adapter, err := proc.StartPiped(cmd)
	if err != nil {
		return nil, err
	}
	d.atEnd(func() {
		adapter.Stop()
		_, _ = adapter.In.Close(), adapter.Out.Close()
	})
	d.connect(adapter.Out, adapter.In)
	return adapter.Process, nil
}

func (d *debuggee) dial(ctx context.Context, gone <-chan struct{}, said func() string) error {
	var socket net.Conn
	err := poll(ctx, gone, func() bool {
		var refused error
		socket, refused = d.Dial(d.port)
		return refused == nil
	})
	if errors.Is(err, errGone) {
		return fmt.Errorf("the debugger ended at its start: %s", said())
	} else if err != nil {
		return err
	}
	d.connect(socket, socket)
	d.atEnd(d.conn.Close)
	return nil
}

func (d *debuggee) connect(in io.Reader, out io.WriteCloser) {
	session := len(d.conns)
	d.conn = dap.New(in, out, func(name string, body gjson.Result) bool { return d.hear(session, name, body) })
	d.conns = append(d.conns, d.conn)
}

// configure works with adapters that answer launch before they are configured, and with those that answer after.
func (d *debuggee) configure(ctx context.Context, arguments any) (err error) {
	d.offers, err = d.conn.Call(ctx, "initialize", object{
		"clientID": "lanehand", "adapterID": "lanehand", "linesStartAt1": true, "columnsStartAt1": true, "pathFormat": "path",
		"supportsVariableType": true, "supportsStartDebuggingRequest": d.port != 0,
	})
	if err != nil {
		return err
	}
	failed, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	launched := make(chan error, 1)
	// An adapter may say that it is ready before it has this request, and yet refuse a breakpoint that comes first.
	awaitLaunch := d.conn.Begin(d.plan.request(), arguments)
	go func() {
		_, err := awaitLaunch(ctx)
		if launched <- err; err != nil {
			fail(err)
		}
	}()
	if !d.until(failed, func() bool { return d.initialized }) {
		return cmp.Or(context.Cause(failed), <-launched, dap.ErrClosed)
	}
	if err := d.sendBreaks(ctx, nil); err != nil {
		return err
	}
	awaitConfigured := d.conn.Begin("configurationDone", object{})
	if !d.plan.rudimentary {
		_, err = awaitConfigured(ctx)
	}
	return errors.Join(err, <-launched)
}

// adoptChild follows an adapter that runs the program in a second session, as vscode-js-debug does.
func (d *debuggee) adoptChild(ctx context.Context, configuration gjson.Result) error {
	d.mu.Lock()
	d.initialized = false
	d.children = d.children[1:]
	d.mu.Unlock()
	if err := d.dial(ctx, d.conns[0].Done(), func() string { return "it closed the connection" }); err != nil {
		return err
	}
	return d.configure(ctx, configuration.Value())
}

func (d *debuggee) hear(session int, name string, body gjson.Result) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch name {
	case "initialized":
		d.initialized = true
	case "stopped":
		d.noteStop(session, body)
	case "exited":
		d.exitCode = body.Get("exitCode").Raw
	case "terminated":
		d.ended = d.ended || session == 0
	case "startDebugging":
		d.children = append(d.children, body.Get("configuration"))
	case "output":
		// All that an attached adapter prints is its own log.
		if body.Get("category").Str != "telemetry" && d.plan.runner.Argv == nil {
			d.keepOutput(body.Get("output").Str)
		}
		return false
	default:
		return false
	}
	select {
	case d.news <- struct{}{}:
	default:
	}
	return true
}

// noteStop needs mu. A thread that is stopped already may be reported again, once for each breakpoint on its line.
func (d *debuggee) noteStop(session int, stop gjson.Result) {
	sameThread := func(other gjson.Result) bool { return threadOf(other) == threadOf(stop) }
	switch {
	case !d.plan.rudimentary || !d.stop.Exists():
		d.stop = stop
		d.stoppedIn = session
	case !sameThread(d.stop) && !slices.ContainsFunc(d.laterStops, sameThread):
		d.laterStops = append(d.laterStops, stop)
	}
}

// until waits for a condition on the events. It is false if ctx or the adapter ends first.
func (d *debuggee) until(ctx context.Context, holds func() bool) bool {
	for over := false; ; {
		d.mu.Lock()
		held := holds()
		d.mu.Unlock()
		if held || over {
			return held
		}
		select {
		case <-d.news:
		case <-d.conns[0].Done():
			over = true
		case <-ctx.Done():
			over = true
		}
	}
}

func (d *debuggee) atEnd(cleanup func()) {
	d.mu.Lock()
	d.cleanups = append(d.cleanups, cleanup)
	d.mu.Unlock()
	if d.ctx.Err() != nil {
		d.close()
	}
}

// close ends the adapter and the program, which are one tree of processes.
func (d *debuggee) close() {
	d.cancel()
	d.idle.Stop()
	d.mu.Lock()
	cleanups := d.cleanups
	d.cleanups, d.ended = nil, true
	d.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	d.forget()
}

func itoa(n int) string { return strconv.Itoa(n) }
