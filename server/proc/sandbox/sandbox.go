// Package sandbox confines what a command can write, with bubblewrap. It limits neither reads nor the network.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"lanehand/server/proc"
)

// Bubblewrap is the path of a bwrap that is known to work here.
type Bubblewrap string

// Wrap returns a command that runs c inside the layout.
func (b Bubblewrap) Wrap(c proc.Cmd, layout Layout) (proc.Cmd, error) {
	if len(c.Argv) == 0 {
		return c, errors.New("the command is empty")
	}
	// Looked up here, so that a missing program is the same error with and without the sandbox.
	program, err := c.Env.LookPath(c.Argv[0], c.Dir)
	if err != nil {
		return c, err
	}
	// Whoever could replace bwrap would choose the next sandbox.
	layout.Protected = append(slices.Clip(layout.Protected), string(b))
	mounts, err := layout.arguments(c)
	if err != nil {
		return c, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	c.Argv = slices.Concat([]string{string(b)}, base, mounts, []string{"--", program}, c.Argv[1:])
	c.Env = c.Env.With("TMPDIR=" + Temp)
	return c, nil
}

// base makes everything read-only. A user namespace of its own also keeps a command out of /proc/PID/root of those outside.
var base = []string{"--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--bind", "/proc", "/proc", "--dev", "/dev"}

const probeLimit = 30 * time.Second

// probes holds, for each bwrap found, a function that tries it once.
var probes sync.Map

// Find returns the bwrap on env's PATH. The error says why there is no sandbox, and how to get one.
func Find(env proc.Env) (Bubblewrap, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the sandbox exists only on Linux")
	}
	path, err := env.LookPath("bwrap", "")
	if err != nil {
		return "", errors.New("bubblewrap (bwrap) is not on PATH; install it with `apt install bubblewrap`, `dnf install bubblewrap` or `pacman -S bubblewrap`")
	}
	once, _ := probes.LoadOrStore(path, sync.OnceValue(func() error { return probe(path) }))
	if err := once.(func() error)(); err != nil {
		return "", err
	}
	return Bubblewrap(path), nil
}

func probe(path string, mounts ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
	defer cancel()
	if err := proc.Run(ctx, proc.Cmd{Argv: slices.Concat([]string{path}, base, mounts, []string{"--", path, "--version"}), Dir: "/"}); err != nil {
		return fmt.Errorf("bubblewrap does not work here (%w); it needs unprivileged user namespaces, which a container or AppArmor may forbid", err)
	}
	return nil
}
