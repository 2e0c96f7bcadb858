package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/lock"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

// Hello is the first request on a link. Its result keeps its shape in every version.
var Hello = ext.Method[ext.None, Greeting]{Name: "lanehand/worker/hello"}

// Greeting introduces a worker's daemon.
type Greeting struct {
	Version  string `json:"version"`
	Revision int    `json:"revision"`
	// Instance changes when the worker has lost its state.
	Instance string `json:"instance"`
}

// Link is a connection to a station. It implements ext.Client. One goroutine runs its process, and one probes it. Both end with it.
type Link struct {
	Greeting
	// First is for what has to be done on each new link before anything else.
	First sync.Once

	conn  *wire.Conn
	turns lock.Set
	// ended closes once the process has, with exit as its error.
	ended chan struct{}
	exit  error
	// silent is true if it was ended for that.
	silent atomic.Bool
}

// ErrDropped is the result of a request that the link did not carry to its end. It may have taken effect.
var ErrDropped = errors.New("the link has dropped")

const (
	// A link that answers no probe within silenceLimit is dead, as after a laptop's sleep.
	probeEvery   = 15 * time.Second
	silenceLimit = 45 * time.Second
	// exitGrace is how long a process gets to end by itself, once its input has.
	exitGrace = 2 * time.Second
)

// Call implements ext.Client.
func (l *Link) Call(ctx context.Context, method string, params, result any) error {
	err := l.conn.Call(ctx, method, params, result)
	if _, refused := errors.AsType[*ext.Error](err); err == nil || refused || ctx.Err() != nil {
		return err
	}
	l.Close()
	return ErrDropped
}

// Turn waits until nobody else has one.
func (l *Link) Turn(ctx context.Context) (release func(), err error) { return l.turns.Take(ctx, "") }

// Close ends the link.
func (l *Link) Close() { _ = l.conn.Close() }

func (s *Station) dial(ctx context.Context, target Target, find podFinder) (link *Link, err error) {
	arguments := []string{"worker", "--object-format", target.Format, s.id}
	prefix := target.Command
	if target.Kubernetes != nil {
		j := job{Target: target, id: s.id, say: func(detail string) { s.say(ext.WorkerConnecting, detail) }}
		pod, err := find(j, ctx)
		if err != nil {
			return nil, fmt.Errorf("the worker %s %w", target.Name, err)
		}
		prefix = j.kubectl("exec", "-i", pod, "-c", container, "--")
	}
	if target.SSH != "" {
		link, err = s.dialSSH(ctx, target, arguments)
	} else {
		link, err = s.start(ctx, target, slices.Concat(prefix, []string{target.program()}, arguments))
	}
	if err != nil {
		return nil, explain(target, err)
	}
	if link.Version != s.pool.Version || link.Revision != ext.Revision {
		link.Close()
		return nil, fmt.Errorf("the worker %s has Lanehand %.40s, and this is %s. Put the same version there",
			target.Name, link.Version, s.pool.Version)
	}
	return link, nil
}

func (t Target) program() string { return cmp.Or(t.Program, "lanehand") }

// start runs a command that ends in `lanehand worker`, and greets that. The command has no keeper, since the daemon
// that it starts must outlive it even on this machine.
func (s *Station) start(ctx context.Context, target Target, argv []string) (*Link, error) {
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fromThem, theirOutput := io.Pipe()
	link := newLink(fromThem, input, s.pool.Log)
	running, kill := context.WithCancel(context.Background())
	context.AfterFunc(link.conn.Context(), func() { time.AfterFunc(exitGrace, kill) })
	go func() {
		defer link.Close()
		defer close(link.ended)
		defer theirInput.Close()
		defer theirOutput.Close()
		link.exit = proc.Run(running, proc.Cmd{
			Argv: argv, Dir: s.pool.Place.Root, Env: target.Caller, Stdin: theirInput, Stdout: theirOutput,
		})
	}()
	link.Greeting, err = Hello.Call(ctx, link, ext.None{})
	if err == nil {
		return link, nil
	}
	link.Close()
	if link.silent.Load() {
		return nil, fmt.Errorf("it has not answered within %s", silenceLimit)
	}
	if errors.Is(err, ErrDropped) {
		<-link.ended
		if link.exit == nil || errors.Is(link.exit, context.Canceled) {
			return nil, errNoWorker
		}
		err = link.exit
	}
	return nil, err
}

// newLink speaks to a process through its output and its input.
func newLink(from io.ReadCloser, to io.WriteCloser, log *zap.Logger) *Link {
	output := &lively{ReadCloser: from}
	link := &Link{ended: make(chan struct{}), conn: wire.New(pipes{output, to}, log)}
	link.conn.Serve(func(context.Context, *wire.Message) (any, error) {
		return nil, ext.Errorf(ext.Forbidden, "a worker makes no requests")
	})
	go link.probe(output)
	return link
}

var errNoWorker = errors.New("what answered is not `lanehand worker`; see that nothing else there writes to standard output")

// probe ends a link on which nothing arrives any more, though it keeps asking.
func (l *Link) probe(output *lively) {
	for silent := time.Duration(0); silent < silenceLimit; silent += probeEvery {
		select {
		case <-time.After(probeEvery):
		case <-l.conn.Context().Done():
			return
		}
		if output.read.Swap(false) {
			silent = -probeEvery
		}
		go Hello.Call(context.Background(), l, ext.None{}) //nolint:errcheck // any reply will do
	}
	l.silent.Store(true)
	l.Close()
}

// lively notes that something has been read, which may be a small part of a long reply.
type lively struct {
	io.ReadCloser
	read atomic.Bool
}

func (l *lively) Read(into []byte) (int, error) {
	defer l.read.Store(true)
	return l.ReadCloser.Read(into)
}

// pipes are a process's output and input as one stream.
type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }
