package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"lanehand/server/proc"
)

// Bubblewrap is the Backend of Linux.
type Bubblewrap struct {
	path, nsenter string
	// processes are the arguments that give a command its /proc.
	processes []string
	// mu guards holder, which is replaced if it has ended.
	mu     sync.Mutex
	holder *holder
}

// Path implements Backend.
func (b *Bubblewrap) Path() string { return b.path }

// Wrap implements Backend.
func (b *Bubblewrap) Wrap(c proc.Cmd, layout Layout) (proc.Cmd, error) {
	program, err := programOf(c)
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
	view, err := h.screened(layout.screens())
	if err != nil {
		return nil, err
	}
	enter = []string{b.nsenter, "--preserve-credentials", "--user=" + h.namespace("user"), "--mount=" + view}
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

func findBubblewrap(env proc.Env) (Backend, error) {
	path, err := env.LookPath("bwrap", "")
	if err != nil {
		return nil, errors.New("bubblewrap (bwrap) is not on PATH; install it with `apt install bubblewrap`, `dnf install bubblewrap` or `pacman -S bubblewrap`")
	}
	return proven(path, func() (_ Backend, err error) {
		b := &Bubblewrap{path: path}
		if b.nsenter, err = env.With("PATH="+env.Get("PATH")+":/usr/bin").LookPath("nsenter", ""); err != nil {
			return nil, errors.New("nsenter is not on PATH; install the package util-linux")
		}
		for _, b.processes = range [][]string{ownProcesses, allProcesses} {
			if err = prove(b, env); err == nil {
				return b, nil
			}
		}
		return nil, fmt.Errorf("bubblewrap does not work here (%w); %s", err, remedy(path))
	})
}

// Nests returns why an agent could not start a sandbox of its own inside ours, as Codex does, and how to mend that.
func (b *Bubblewrap) Nests() error {
	nested := []string{b.path, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "--", b.path, "--version"}
	if err := run(b, Layout{}, proc.Cmd{Argv: nested, Dir: "/", Env: proc.Env{}}); err != nil {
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
