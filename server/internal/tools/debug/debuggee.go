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

// portMark stands for the port in an adapter's command.
const portMark = "{port}"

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
	offers     gjson.Result
	breaks     []breakpoint
	exceptions ext.Exceptions
	entry      string
	frames     []gjson.Result
	focus      int
	notes      []string

	mu          sync.Mutex
	cleanups    []func()
	initialized bool
	// stop is the event that the program is stopped at, and stoppedIn its place in conns.
	stop      gjson.Result
	stoppedIn int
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
	if err = d.configure(ctx, d.plan.launch); err != nil {
		return fmt.Errorf("cannot start the program: %w\n%s", err, strings.TrimSpace(d.takeOutput()+"\n"+adapter.Stderr()))
	}
	return nil
}

func (d *debuggee) startAdapter(ctx context.Context) (*proc.Process, error) {
	scratch := filepath.Join(userdir.Cache(d.Env), "debug", fmt.Sprint(os.Getpid(), "-", d.id))
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	d.atEnd(func() { _ = os.RemoveAll(scratch) })
	if d.plan.builds {
		d.plan.launch["output"] = filepath.Join(scratch, "program.exe")
	}
	argv := slices.Clone(d.plan.adapter)
	if at := slices.IndexFunc(argv, func(word string) bool { return strings.Contains(word, portMark) }); at >= 0 {
		spare, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		d.port = spare.Addr().(*net.TCPAddr).Port
		argv[at] = strings.ReplaceAll(argv[at], portMark, itoa(d.port))
		_ = spare.Close()
	}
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
	for {
		if socket, err := d.Dial(d.port); err == nil {
			d.connect(socket, socket)
			d.atEnd(d.conn.Close)
			return nil
		}
		select {
		case <-gone:
			return fmt.Errorf("the debugger ended at its start: %s", said())
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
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
	awaitLaunch := d.conn.Begin("launch", arguments)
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
	_, err = d.conn.Call(ctx, "configurationDone", object{})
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

// keptOutput is how much of the program's latest output an answer has.
const keptOutput = 2 << 10

func (d *debuggee) hear(session int, name string, body gjson.Result) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch name {
	case "initialized":
		d.initialized = true
	case "stopped":
		d.stop = body
		d.stoppedIn = session
	case "exited":
		d.exitCode = body.Get("exitCode").Raw
	case "terminated":
		d.ended = d.ended || session == 0
	case "startDebugging":
		d.children = append(d.children, body.Get("configuration"))
	case "output":
		if category := body.Get("category").Str; category != "telemetry" {
			d.output = append(d.output, body.Get("output").Str...)
			d.output = d.output[max(0, len(d.output)-keptOutput-1):]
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

// chatter is how the lines start that Delve and Node print of their own accord.
var chatter = []string{"Type 'dlv help'", "Building ", "Detaching", "Debugger attached.", "Waiting for the debugger"}

func (d *debuggee) takeOutput() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	output := string(d.output)
	if d.output = nil; len(output) > keptOutput {
		output = "…" + output
	}
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(output, "")) {
		if !slices.ContainsFunc(chatter, func(start string) bool { return strings.HasPrefix(line, start) }) {
			lines = append(lines, line)
		}
	}
	return strings.TrimSpace(strings.Join(lines, ""))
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
