// Package sandbox confines a command: what it can write, what it can read, and whom it can talk to.
//
// On Linux each command runs under bubblewrap, inside the namespaces of one long-lived helper, the holder. That keeps
// what commands share: networks, masks over files, and layers over folders.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"lanehand/server/proc"
)

// Bubblewrap is a sandbox that has been seen to work here.
type Bubblewrap struct {
	path, nsenter string
	// processes are the arguments that give a command its /proc.
	processes []string
	// mu guards holder, which is replaced if it has ended.
	mu     sync.Mutex
	holder *holder
}

// Path is that of the bwrap program.
func (b *Bubblewrap) Path() string { return b.path }

// Wrap returns a command that runs c inside the layout.
func (b *Bubblewrap) Wrap(c proc.Cmd, layout Layout) (proc.Cmd, error) {
	if len(c.Argv) == 0 {
		return c, errors.New("the command is empty")
	}
	// Looked up here, so that a missing program is the same error with and without the sandbox.
	program, err := c.Env.LookPath(c.Argv[0], c.Dir)
	if err != nil {
		return c, err
	}
	// Whoever could replace these would choose the next sandbox.
	layout.Protected = append(slices.Clip(layout.Protected), b.path, b.nsenter)
	named := layout.mentions(c, program)
	enter, err := b.prepare(&layout, named)
	if err != nil {
		return c, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	mounts, err := layout.arguments(c, named)
	if err != nil {
		return c, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	dir, err := filepath.Abs(c.Dir)
	c.Argv = slices.Concat(enter, []string{b.path}, base, b.processes, mounts, []string{"--chdir", dir, "--", program}, c.Argv[1:])
	c.Env = c.Env.With("TMPDIR=" + Temp)
	return c, err
}

// prepare has the holder do its part, and returns the command that leads into its namespaces.
func (b *Bubblewrap) prepare(layout *Layout, named string) (enter []string, err error) {
	h, err := b.held()
	if err != nil {
		return nil, err
	}
	masks := layout.socketMasks(named)
	maps.Copy(masks, layout.Masked)
	if err := h.mask(masks); err != nil {
		return nil, err
	}
	for _, layer := range layout.Layers {
		layout.addLayer(layer, h.lay(layer))
	}
	enter = []string{b.nsenter, "--preserve-credentials", "--user=" + h.namespace("user"), "--mount=" + h.namespace("mnt")}
	if layout.Network != "" {
		network, err := h.network(layout.Network)
		return append(enter, "--net="+network, "--"), err
	}
	return append(enter, "--"), nil
}

// base makes everything read-only. A user namespace of its own also keeps a command out of /proc/PID/root of those outside.
var base = []string{"--unshare-user", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"}

var (
	ownProcesses = []string{"--unshare-pid", "--proc", "/proc"}
	// allProcesses is for a container that covers parts of /proc, and so lets nobody mount another.
	allProcesses = []string{"--bind", "/proc", "/proc"}
)

// HidesProcesses reports whether a command sees only its own.
func (b *Bubblewrap) HidesProcesses() bool { return slices.Equal(b.processes, ownProcesses) }

// probes holds, for each bwrap found, a function that tries it once.
var probes sync.Map

// Find returns the bwrap on env's PATH. The error says why there is no sandbox, and how to get one.
func Find(env proc.Env) (*Bubblewrap, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox exists only on Linux")
	}
	path, err := env.LookPath("bwrap", "")
	if err != nil {
		return nil, errors.New("bubblewrap (bwrap) is not on PATH; install it with `apt install bubblewrap`, `dnf install bubblewrap` or `pacman -S bubblewrap`")
	}
	once, _ := probes.LoadOrStore(path, sync.OnceValues(func() (*Bubblewrap, error) { return start(path, env) }))
	return once.(func() (*Bubblewrap, error))()
}

func start(path string, env proc.Env) (b *Bubblewrap, err error) {
	b = &Bubblewrap{path: path}
	if b.nsenter, err = env.With("PATH="+env.Get("PATH")+":/usr/bin").LookPath("nsenter", ""); err != nil {
		return nil, errors.New("nsenter is not on PATH; install the package util-linux")
	}
	for _, b.processes = range [][]string{ownProcesses, allProcesses} {
		if err = Prove(b.Wrap); err == nil {
			return b, nil
		}
	}
	return nil, fmt.Errorf("bubblewrap does not work here (%w); %s", err, remedy(path))
}

const probeLimit = 30 * time.Second

// Prove has a sandbox show that it allows one write and denies another.
func Prove(wrap func(proc.Cmd, Layout) (proc.Cmd, error)) error {
	top, err := os.MkdirTemp("", "lanehand-proof")
	if err != nil {
		return err
	}
	defer os.RemoveAll(top)
	open, shut := filepath.Join(top, "open"), filepath.Join(top, "shut")
	if err := errors.Join(os.Mkdir(open, 0o700), os.Mkdir(shut, 0o700)); err != nil {
		return err
	}
	layout := Layout{Writable: []string{open}, Protected: []string{shut}, Temp: open, Network: "proof"}
	if err := run(wrap, layout, top, "/bin/sh", "-c", "echo > open/file; echo > shut/file; exit 0"); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(shut, "file")); err == nil {
		return errors.New("it let a forbidden write through")
	}
	_, err = os.Stat(filepath.Join(open, "file"))
	return err
}

func run(wrap func(proc.Cmd, Layout) (proc.Cmd, error), layout Layout, dir string, argv ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
	defer cancel()
	cmd, err := wrap(proc.Cmd{Argv: argv, Dir: dir, Env: proc.Env{"PATH=" + os.Getenv("PATH")}}, layout)
	if err != nil {
		return err
	}
	return proc.Run(ctx, cmd)
}

// Nests returns why an agent could not start a sandbox of its own inside ours, as Codex does, and how to mend that.
func (b *Bubblewrap) Nests() error {
	if err := run(b.Wrap, Layout{}, "/", b.path, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "--", b.path, "--version"); err != nil {
		return fmt.Errorf("an agent cannot start a sandbox of its own inside ours (%w); %s", err, remedy(b.path))
	}
	return nil
}

// appArmorSwitch is 1 where AppArmor, as on Ubuntu since 24.04, takes all rights from a new user namespace.
var appArmorSwitch = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

func remedy(bwrap string) string {
	if on, _ := os.ReadFile(appArmorSwitch); string(on) != "1\n" {
		return "it needs unprivileged user namespaces, which a container may forbid"
	}
	return fmt.Sprintf("AppArmor restricts user namespaces here. Save `abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }` "+
		"as /etc/apparmor.d/bwrap, remove bwrap-userns-restrict from that folder if it is there, and run `sudo systemctl reload apparmor`", bwrap)
}
