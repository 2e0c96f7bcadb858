package proc

import (
	"context"
	"errors"
	"os"
	"sync"
)

// Process is a running program together with all that it starts. One goroutine, begun by Start, waits for its end.
type Process struct {
	pid     int
	stderr  *tail
	release func()
	done    chan struct{}
	err     error
}

// Start starts c. When it exits, when Stop is called and when we die, all its descendants are ended.
func Start(c Cmd) (*Process, error) {
	cmd, stderr, err := c.prepare(context.Background())
	if err != nil {
		return nil, err
	}
	release, err := startContained(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{pid: cmd.Process.Pid, stderr: stderr, release: sync.OnceFunc(release), done: make(chan struct{})}
	go func() {
		p.err = c.explain(cmd.Wait(), stderr)
		p.release()
		close(p.done)
	}()
	return p, nil
}

// Piped is a Process that we talk to. The caller closes both files.
type Piped struct {
	*Process
	In  *os.File
	Out *os.File
}

// StartPiped is Start with pipes for standard input and output.
func StartPiped(c Cmd) (*Piped, error) {
	childIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer childOut.Close()
	c.Stdin, c.Stdout = childIn, childOut
	p, err := Start(c)
	if err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	return &Piped{Process: p, In: in, Out: out}, nil
}

// PID is the root of the process tree; on Unix that is the keeper, the program's parent.
func (p *Process) PID() int { return p.pid }

// Done is closed once the program and its descendants have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns how the program ended: nil or an *ExitError. Cancelling ctx stops it first.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		p.Stop()
		return context.Cause(ctx)
	}
}

// Stop ends the whole tree, politely and then by force, and waits for that.
func (p *Process) Stop() {
	p.release()
	<-p.done
}

// Stderr is the tail of standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }
