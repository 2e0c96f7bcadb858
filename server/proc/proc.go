// Package proc is the only place that starts processes.
//
// Run is for short helpers that we trust, such as git. Start is for code that we do not control, such as agents and
// test runners: everything it starts ends with it, and with us.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"time"
)

// Cmd describes a process. No shell interprets Argv.
type Cmd struct {
	Argv []string
	Dir  string
	// Env is the whole environment, and its PATH resolves Argv[0]. Nil inherits ours.
	Env    Env
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer
	// Refused, if set, is why it must not run. Starting it gives that error.
	Refused error
}

// ExitError reports a process that ended with a failure.
type ExitError struct {
	Program string
	Code    int
	// Stderr is the tail of what the process wrote there.
	Stderr string
}

func (e *ExitError) Error() string {
	message := fmt.Sprintf("%s exited with status %d", e.Program, e.Code)
	if e.Stderr == "" {
		return message
	}
	return message + ": " + e.Stderr
}

// pipeGrace bounds the wait for output that a leftover child holds open.
const pipeGrace = 2 * time.Second

// Run runs c to its end. Cancelling ctx ends its process group.
func Run(ctx context.Context, c Cmd) error {
	cmd, stderr, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	err = runInGroup(cmd)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.explain(err, stderr)
}

// Output is Run, returning standard output. It returns what was written even when the process fails.
func Output(ctx context.Context, c Cmd) ([]byte, error) {
	var out bytes.Buffer
	c.Stdout = &out
	err := Run(ctx, c)
	return out.Bytes(), err
}

// Foreground runs c on our terminal and in our process group, for programs that talk to the user.
func Foreground(c Cmd) error {
	cmd, _, err := c.prepare(context.Background())
	if err != nil {
		return err
	}
	cmd.Stderr = c.Stderr
	return c.explain(cmd.Run(), &tail{})
}

// Detach starts c so that it outlives us. The channel delivers its end, if we are still there to see it.
func Detach(c Cmd) (pid int, ended <-chan error, err error) {
	cmd, _, err := c.prepare(context.Background())
	if err != nil {
		return 0, nil, err
	}
	cmd.Stderr = c.Stderr
	ownSession(cmd)
	withholdInherited()
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	end := make(chan error, 1)
	go func() { end <- c.explain(cmd.Wait(), &tail{}) }()
	return cmd.Process.Pid, end, nil
}

func (c Cmd) prepare(ctx context.Context) (*exec.Cmd, *tail, error) {
	if c.Refused != nil {
		return nil, nil, c.Refused
	}
	if len(c.Argv) == 0 {
		return nil, nil, errors.New("the command is empty")
	}
	path, err := c.Env.LookPath(c.Argv[0], c.Dir)
	if err != nil {
		return nil, nil, err
	}
	stderr := &tail{}
	cmd := exec.CommandContext(ctx, path, c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, stderr
	if c.Stderr != nil {
		cmd.Stderr = io.MultiWriter(stderr, c.Stderr)
	}
	cmd.WaitDelay = pipeGrace
	return cmd, stderr, protectArguments(cmd)
}

func (c Cmd) explain(err error, stderr *tail) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Program: filepath.Base(c.Argv[0]), Code: exitCode(exit), Stderr: stderr.String()}
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
