package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// masks keeps empty things mounted over files and folders. A mount goes when its file is replaced from outside, so one
// goroutine watches their folders for as long as the helper lives, and mounts again.
type masks struct {
	// device is that of maskStore, by which a mask is known.
	device  uint64
	watcher int

	mu    sync.Mutex
	lists map[string][]string
}

// sealed are all the flags that bubblewrap gives a mount. It changes one that lacks any, and fails if that has just gone with its file.
const sealed = unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV

func newMasks() (*masks, error) {
	if err := unix.Mount("masks", maskStore, "tmpfs", 0, "mode=0755"); err != nil {
		return nil, fmt.Errorf("cannot mount: %w", err)
	}
	var store unix.Stat_t
	err := errors.Join(
		os.Mkdir(maskFor("", true), 0o555), os.WriteFile(maskFor("", false), nil, 0o444), os.WriteFile(maskFor(".json", false), []byte("{}\n"), 0o444),
		unix.Mount("", maskStore, "", unix.MS_REMOUNT|sealed, ""), unix.Stat(maskStore, &store),
	)
	if err != nil {
		return nil, err
	}
	m := &masks{device: store.Dev, lists: map[string][]string{}}
	if m.watcher, err = unix.InotifyInit1(unix.IN_CLOEXEC); err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	go m.watch()
	return m, nil
}

func (m *masks) watch() {
	events := make([]byte, 64<<10)
	for {
		if _, err := unix.Read(m.watcher, events); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		m.mu.Lock()
		for _, path := range m.all() {
			_ = m.cover(path) // the next command reports it
		}
		m.mu.Unlock()
	}
}

func (m *masks) all() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(m.lists))...))))
}

func (m *masks) set(lists map[string][]string) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.all()
	maps.Copy(m.lists, lists)
	now := m.all()
	for _, path := range before {
		if _, kept := slices.BinarySearch(now, path); !kept && m.covers(path) {
			_ = unix.Unmount(path, unix.MNT_DETACH) // it may be within another mask
		}
	}
	for _, path := range now {
		for _, name := range append(resolved([]string{path}), path) {
			// A folder that is not there yet is watched from the next command on.
			_, _ = unix.InotifyAddWatch(m.watcher, filepath.Dir(name), unix.IN_CREATE|unix.IN_MOVED_TO)
		}
		err = errors.Join(err, m.cover(path))
	}
	return err
}

func (m *masks) covers(path string) bool {
	var info unix.Stat_t
	return unix.Stat(path, &info) == nil && info.Dev == m.device
}

func (m *masks) cover(path string) error {
	var info unix.Stat_t
	// What we cannot look at, no command can open. A link to a device, as to /dev/null, hides nothing.
	if unix.Stat(path, &info) != nil || info.Dev == m.device || info.Mode&unix.S_IFMT == unix.S_IFCHR {
		return nil //nolint:nilerr // see above
	}
	err := unix.Mount(maskFor(path, info.Mode&unix.S_IFMT == unix.S_IFDIR), path, "", unix.MS_BIND, "")
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("cannot hide %s: %w", path, err)
	}
	return nil
}
