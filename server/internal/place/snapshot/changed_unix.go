//go:build unix

package snapshot

import "golang.org/x/sys/unix"

// changedAt is when a file last changed in any way, in Unix nanoseconds. Unlike its modification time, no tool sets this back.
func changedAt(file string) (int64, error) {
	var info unix.Stat_t
	err := unix.Lstat(file, &info)
	return info.Ctim.Nano(), err
}
