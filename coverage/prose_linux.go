package coverage

import (
	"encoding/binary"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// watchOpens returns a function that ends the watch, and returns those of the files that nobody has opened.
// Once git has run it returns none, since git tells an edited file by its time.
func watchOpens(w *Workspace, files []string) func() map[string]bool {
	watcher, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() map[string]bool { return nil }
	}
	watched := map[int32]string{}
	for _, file := range files {
		if id, err := unix.InotifyAddWatch(watcher, w.Abs(file), unix.IN_OPEN|unix.IN_ONESHOT); err == nil {
			watched[int32(id)] = file
		}
	}
	if repository := gitEntry(w.Root); repository != "" {
		if _, err := unix.InotifyAddWatch(watcher, repository, unix.IN_OPEN); err != nil {
			clear(watched)
		}
	}
	return func() map[string]bool {
		// Closing waits for the kernel, for longer than the rest of a recording takes.
		defer func() { go unix.Close(watcher) }() //nolint:errcheck // nothing was written
		return unopened(watcher, watched)
	}
}

func unopened(watcher int, watched map[int32]string) map[string]bool {
	files := map[string]bool{}
	for _, file := range watched {
		files[file] = true
	}
	events := make([]byte, 64<<10)
	for {
		size, err := unix.Read(watcher, events)
		if errors.Is(err, unix.EAGAIN) {
			return files
		}
		if err != nil {
			return nil
		}
		for rest := events[:size]; len(rest) > 0; {
			id, mask, length := binary.NativeEndian.Uint32(rest), binary.NativeEndian.Uint32(rest[4:]), binary.NativeEndian.Uint32(rest[12:])
			file, known := watched[int32(id)]
			// That is git, or an overflow.
			if !known && mask&unix.IN_ISDIR == 0 {
				return nil
			}
			delete(files, file)
			rest = rest[unix.SizeofInotifyEvent+length:]
		}
	}
}

// gitEntry returns the .git in a folder or above it, or "".
func gitEntry(folder string) string {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if entry := filepath.Join(folder, ".git"); Exists(entry) {
			return entry
		}
	}
	return ""
}
