package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lanehand/server/proc"
)

// Layout says what a command may touch. The entry nearest above a file decides, and one that does not exist is left out.
type Layout struct {
	Writable []string
	// Protected paths are read-only, and the folders above them cannot be renamed.
	Protected []string
	// Hidden files and folders appear empty. A socket would still connect if it were only read-only.
	Hidden []string
	// Masked ones do so in every sandbox, also if they are made or saved anew later. Each list replaces the last of its name.
	Masked map[string][]string
	// Screened folders keep the entries that they had when the command started, so that no save outside can uncover a file
	// in one, even for a moment. One that is writable is left as it is.
	Screened []string
	// Sockets are those, or the folders of those, that stay within reach. Any other that the machine has is masked.
	Sockets  []string
	Overlays []Overlay
	Layers   []Layer
	// Also gives paths in /run the folders that are shown there, read-only.
	Also map[string]string
	// Temp is the folder that appears at the path Temp.
	Temp string
	// Network names one that has only loopback, and that commands share. With "" they have the machine's own.
	Network string
	// ProxyPort and Notes are for Runtime: the way out, and a folder out of commands' reach for its settings.
	ProxyPort int
	Notes     string
	// elsewhere gives, for a writable path, the folder that is shown there in its place.
	elsewhere map[string]string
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

func (l Layout) arguments(c proc.Cmd, named string) (args []string, err error) {
	for _, pattern := range accelerators {
		devices, _ := filepath.Glob(pattern)
		for _, device := range devices {
			args = append(args, "--dev-bind-try", device, device)
		}
	}
	mounts := l.mounts()
	args = append(args, withoutShared(c, named, mounts)...)
	// A folder sorts before what is in it, so the deeper mount lands on top.
	for _, path := range slices.Sorted(maps.Keys(mounts)) {
		args = append(args, l.mount(mounts[path], path)...)
	}
	for _, overlay := range l.Overlays {
		mount, err := overlay.arguments()
		if err != nil {
			return nil, err
		}
		args = append(args, mount...)
	}
	for at, folder := range l.Also {
		args = append(args, readOnly, folder, at)
	}
	if l.Temp != "" {
		args = append(args, "--bind", l.Temp, Temp)
	}
	return args, nil
}

func (l Layout) mount(kind, path string) []string {
	switch {
	case kind == hidden && isFolder(path):
		return []string{hidden, path}
	case kind == hidden:
		return []string{readOnly, maskFor(path, false), path}
	case kind == writable && l.elsewhere[path] != "":
		return []string{"--bind", l.elsewhere[path], path}
	}
	return []string{kind, path, path}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// mounts has the kind of mount for each real path.
type mounts map[string]string

func (l Layout) mounts() mounts {
	m := mounts{}
	m.add(writable, l.Writable)
	guarded := slices.Concat(m.add(readOnly, l.Protected), m.add(hidden, l.Hidden))
	for path := range l.elsewhere {
		m[path] = writable
		guarded = append(guarded, path)
	}
	guarded = append(guarded, resolved(l.masked())...)
	// Renaming a folder would carry the mounts below it away and free their names. A mount point cannot be renamed.
	for _, path := range guarded {
		for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if above := m.above(folder); m[folder] == "" && m[above] == writable && l.elsewhere[above] == "" {
				m[folder] = writable
			}
		}
	}
	// What is read-only already needs no mount, each of which slows the start.
	for _, path := range slices.Sorted(maps.Keys(m)) {
		if above := m.above(path); m[path] == readOnly && (m[above] == readOnly || above == "" && !isShared(path)) {
			delete(m, path)
		}
	}
	return m
}

func (m mounts) add(kind string, paths []string) []string {
	paths = resolved(paths)
	for _, path := range paths {
		m[path] = kind
	}
	return paths
}

// resolved gives the real paths of those that exist.
func resolved(paths []string) (found []string) {
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && path != "/" {
			found = append(found, path)
		}
	}
	return found
}

// above returns the nearest mount above path, or "".
func (m mounts) above(path string) string {
	for path != filepath.Dir(path) {
		if path = filepath.Dir(path); m[path] != "" {
			return path
		}
	}
	return ""
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func withinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(folder, path) })
}
