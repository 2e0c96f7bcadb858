package snapshot

import (
	"os"
	"syscall"
)

// changedAt is when a file was last written or came into being, in Unix nanoseconds.
func changedAt(file string) (int64, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return 0, err
	}
	return max(info.ModTime().UnixNano(), info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()), nil
}
