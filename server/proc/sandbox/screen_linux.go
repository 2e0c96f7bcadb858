package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// view is a mount namespace with screens. Commands share one for as long as its folders keep their entries.
type view struct {
	namespace *os.File
	used      time.Time
}

// viewLasts leaves ample time to start a command that has been wrapped. A running one has a copy of its own.
const viewLasts = 10 * time.Minute

// maxEntries bounds a screen, since each entry is a mount. A fuller folder is left to the masks.
const maxEntries = 500

const sealedAttributes = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV

// entry is what a screen shows under one name: a link, an empty file, or a mount of the real thing.
type entry struct {
	name, link    string
	blank, folder bool
	device, inode uint64
}

// view returns the descriptor of a namespace with these screens.
func (h *holding) view(screens []screen) (descriptor string, err error) {
	for key, old := range h.views {
		if time.Since(old.used) > viewLasts {
			delete(h.views, key)
			err = errors.Join(err, old.namespace.Close())
		}
	}
	listings := make([][]entry, len(screens))
	for i, s := range screens {
		listings[i] = s.list()
	}
	key := fmt.Sprintf("%#v %#v", screens, listings)
	if h.views[key] == nil {
		namespace, err := newView(screens, listings)
		if err != nil {
			return "", err
		}
		h.views[key] = &view{namespace: namespace}
	}
	h.views[key].used = time.Now()
	return strconv.Itoa(int(h.views[key].namespace.Fd())), err
}

// list gives nothing for a folder that cannot be screened. It leaves out what we cannot look at, as no command could.
func (s screen) list() (entries []entry) {
	found, err := os.ReadDir(s.Folder)
	if err != nil || len(found) > maxEntries {
		return nil
	}
	for _, each := range found {
		e := entry{name: each.Name(), blank: slices.Contains(s.Blank, each.Name())}
		info, err := each.Info()
		switch {
		case err != nil:
			continue
		case info.Mode()&fs.ModeSymlink != 0:
			e.link, _ = os.Readlink(filepath.Join(s.Folder, e.name))
		case !e.blank:
			status := info.Sys().(*syscall.Stat_t)
			e.folder = info.IsDir()
			e.device, e.inode = status.Dev, status.Ino
		}
		entries = append(entries, e)
	}
	return entries
}

func newView(screens []screen, listings [][]entry) (namespace *os.File, err error) {
	err = onOwnThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return os.NewSyscallError("unshare", err)
		}
		// The holder's later masks and layers appear here, and the screens nowhere else.
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
			return os.NewSyscallError("mount", err)
		}
		for i, s := range screens {
			if err := s.raise(listings[i]); err != nil {
				return fmt.Errorf("cannot screen %s: %w", s.Folder, err)
			}
		}
		namespace, err = os.Open("/proc/thread-self/ns/mnt")
		return err
	})
	return namespace, err
}

func (s screen) raise(entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	behind, err := os.Open(s.Folder)
	if err != nil {
		return err
	}
	defer behind.Close()
	if err := unix.Mount("screen", s.Folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700"); err != nil {
		return err
	}
	for _, e := range entries {
		source := fmt.Sprintf("/proc/thread-self/fd/%d/%s", behind.Fd(), e.name)
		if err := e.show(source, filepath.Join(s.Folder, e.name)); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		if e.link == "" && !slices.Contains(s.Open, e.name) {
			// Where this fails, as before Linux 5.12, bubblewrap does it.
			_ = unix.MountSetattr(unix.AT_FDCWD, filepath.Join(s.Folder, e.name), unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: sealedAttributes})
		}
	}
	return nil
}

func (e entry) show(source, at string) (err error) {
	switch {
	case e.link != "":
		return os.Symlink(e.link, at)
	case e.folder:
		err = os.Mkdir(at, 0o700)
	default:
		err = os.WriteFile(at, nil, 0o400)
	}
	if err != nil {
		return err
	}
	if e.blank {
		source = maskFor(at, false)
	}
	err = unix.Mount(source, at, "", unix.MS_BIND|unix.MS_REC, "")
	// It has been removed or replaced since it was listed, so the next command gets another view.
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return os.Remove(at)
	}
	return err
}
