package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/proc"
)

// Layout says what a command may write. The entry nearest above a file decides, and one that does not exist is left out.
type Layout struct {
	Writable []string
	// Protected paths are read-only, and the folders above them cannot be renamed.
	Protected []string
	// Hidden folders appear empty. A socket would still connect if it were only read-only.
	Hidden   []string
	Overlays []Overlay
	// Temp is the folder that appears at the path Temp.
	Temp string
}

// Temp is TMPDIR inside the sandbox. It is short, since the path of a socket in it must be.
const Temp = sharedTemp + "/lanehand-private"

// The kinds of mount, as bwrap's options. Another process may remove a folder at any time, hence "try".
const (
	writable = "--bind-try"
	readOnly = "--ro-bind-try"
	hidden   = "--tmpfs"
)

// accelerators are the devices, beyond bwrap's own few, that builds and tests use.
var accelerators = []string{"/dev/dri", "/dev/kfd", "/dev/kvm", "/dev/nvidia*"}

func (l Layout) arguments(c proc.Cmd) (args []string, err error) {
	for _, pattern := range accelerators {
		devices, _ := filepath.Glob(pattern)
		for _, device := range devices {
			args = append(args, "--dev-bind-try", device, device)
		}
	}
	mounts := l.mounts()
	if shared, err := filepath.EvalSymlinks(sharedTemp); err == nil && mounts[shared] == "" {
		own, err := ownTemp(shared, c, mounts)
		if err != nil {
			return nil, err
		}
		args = append(args, own...)
	}
	// A folder sorts before what is in it, so the deeper mount lands on top.
	for _, path := range slices.Sorted(maps.Keys(mounts)) {
		if args = append(args, mounts[path], path); mounts[path] != hidden {
			args = append(args, path)
		}
	}
	for _, overlay := range l.Overlays {
		mount, err := overlay.arguments()
		if err != nil {
			return nil, err
		}
		args = append(args, mount...)
	}
	return append(args, "--bind", l.Temp, Temp), nil
}

// mounts has the kind of mount for each real path.
type mounts map[string]string

func (l Layout) mounts() mounts {
	m := mounts{}
	m.add(writable, l.Writable)
	guarded := slices.Concat(m.add(readOnly, l.Protected), m.add(hidden, l.Hidden))
	// Renaming a folder would carry the mounts below it away and free their names. A mount point cannot be renamed.
	for _, path := range guarded {
		for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if m[folder] == "" && m.above(folder) == writable {
				m[folder] = writable
			}
		}
	}
	return m
}

func (m mounts) add(kind string, paths []string) (added []string) {
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && path != "/" {
			m[path] = kind
			added = append(added, path)
		}
	}
	return added
}

// above returns the kind of the nearest mount above path.
func (m mounts) above(path string) string {
	for path != filepath.Dir(path) {
		if path = filepath.Dir(path); m[path] != "" {
			return m[path]
		}
	}
	return readOnly
}

const (
	sharedTemp = "/tmp"
	// shownTemp bounds the mounts, each of which slows the start.
	shownTemp = 48
)

// ownTemp serves the tools that ignore TMPDIR: new files in /tmp are private, and those already there stay readable.
func ownTemp(shared string, c proc.Cmd, m mounts) (args []string, err error) {
	entries, err := os.ReadDir(shared)
	if err != nil {
		return nil, err
	}
	changed := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			changed[entry.Name()] = info.ModTime().UnixNano()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return cmp.Compare(changed[b.Name()], changed[a.Name()]) })
	needed := strings.Join(slices.Concat([]string{c.Dir}, c.Argv, c.Env.With(), slices.Collect(maps.Keys(m))), "\n")
	args = []string{hidden, shared}
	for i, entry := range entries {
		path := filepath.Join(shared, entry.Name())
		if path == Temp || m[path] != "" || i >= shownTemp && !strings.Contains(needed, path) {
			continue
		}
		if target, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", target, path)
		} else {
			args = append(args, readOnly, path, path)
		}
	}
	return args, nil
}
