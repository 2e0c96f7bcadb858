// Package sandbox confines a command: what it can write, what it can read, and whom it can talk to.
//
// On Linux each command runs under bubblewrap, inside the namespaces of one long-lived helper, the holder. That keeps
// what commands share: networks, masks over files, and screens and layers over folders. On macOS the work is left to Runtime.
package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"lanehand/server/proc"
)

// Backend is a sandbox that has been seen to work here.
type Backend interface {
	// Wrap returns a command that runs c inside the layout.
	Wrap(c proc.Cmd, layout Layout) (proc.Cmd, error)
	// Path is that of its program.
	Path() string
}

// BackendVariable, set to "runtime", has Linux use the backend of macOS. It is for tests.
const BackendVariable = "LANEHAND_SANDBOX"

// UsesRuntime reports whether Runtime is the backend.
func UsesRuntime(env proc.Env) bool {
	return runtime.GOOS == "darwin" || env.Get(BackendVariable) == "runtime"
}

// Find returns this system's backend, given the folder that Runtime is installed in. The error says why there is no
// sandbox and, after a semicolon, how to get one.
func Find(env proc.Env, runtimeFolder string) (Backend, error) {
	switch {
	case UsesRuntime(env):
		return findRuntime(env, runtimeFolder)
	case runtime.GOOS == "linux":
		return findBubblewrap(env)
	}
	return nil, errors.New("there is no sandbox for this system")
}

// proofs holds, for each program found, a function that tries it once.
var proofs sync.Map

func proven(program string, start func() (Backend, error)) (Backend, error) {
	once, _ := proofs.LoadOrStore(program, sync.OnceValues(start))
	return once.(func() (Backend, error))()
}

// prove has a backend show that it allows one write and denies another.
func prove(b Backend, env proc.Env) error {
	top, err := os.MkdirTemp("", "lanehand-proof")
	if err != nil {
		return err
	}
	defer os.RemoveAll(top)
	open, shut := filepath.Join(top, "open"), filepath.Join(top, "shut")
	if err := errors.Join(os.Mkdir(open, 0o700), os.Mkdir(shut, 0o700)); err != nil {
		return err
	}
	layout := Layout{Writable: []string{open}, Protected: []string{shut}, Temp: open, Notes: top, Network: "proof"}
	try := proc.Cmd{Argv: []string{"/bin/sh", "-c", "echo > open/file; echo > shut/file; exit 0"}, Dir: top}
	try.Env = proc.Env{"PATH=" + env.Get("PATH"), "HOME=" + top}
	if err := run(b, layout, try); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(shut, "file")); err == nil {
		return errors.New("it let a forbidden write through")
	}
	_, err = os.Stat(filepath.Join(open, "file"))
	return err
}

const probeLimit = 30 * time.Second

func run(b Backend, layout Layout, c proc.Cmd) error {
	ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
	defer cancel()
	cmd, err := b.Wrap(c, layout)
	if err != nil {
		return err
	}
	return proc.Run(ctx, cmd)
}

// programOf looks it up outside, so that a missing program is the same error with and without the sandbox.
func programOf(c proc.Cmd) (string, error) {
	if len(c.Argv) == 0 {
		return "", errors.New("the command is empty")
	}
	return c.Env.LookPath(c.Argv[0], c.Dir)
}
