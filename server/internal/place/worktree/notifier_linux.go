package worktree

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// notifier is inotify. Libraries deliver its events from a goroutine, and so cannot say when none is left.
type notifier struct{ descriptor int }

func newNotifier() (*notifier, error) {
	descriptor, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	return &notifier{descriptor}, err
}

func (n *notifier) add(folder string) (id int, err error) {
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	return unix.InotifyAddWatch(n.descriptor, folder, changes|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
}

// drain is false if events were lost.
func (n *notifier) drain(take func(id int, name string, isFolder bool)) bool {
	buffer := make([]byte, 64<<10)
	for {
		size, err := unix.Read(n.descriptor, buffer)
		if err != nil {
			return errors.Is(err, unix.EAGAIN)
		}
		for events := buffer[:size]; len(events) > 0; {
			var event unix.InotifyEvent
			head, err := binary.Decode(events, binary.NativeEndian, &event)
			if err != nil || event.Mask&unix.IN_Q_OVERFLOW != 0 {
				return false
			}
			take(int(event.Wd), unix.ByteSliceToString(events[head:head+int(event.Len)]), event.Mask&unix.IN_ISDIR != 0)
			events = events[head+int(event.Len):]
		}
	}
}

func (n *notifier) close() { _ = unix.Close(n.descriptor) }
