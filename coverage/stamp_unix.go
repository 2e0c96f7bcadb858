//go:build unix

package coverage

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// stampOf includes the change time and the inode, which a tool that restores modification times cannot fake.
func stampOf(path string) stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return stamp{}
	}
	mode := fs.FileMode(info.Mode) & fs.ModePerm
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	default:
		mode |= fs.ModeIrregular
	}
	return stamp{mode: mode, size: info.Size, modified: info.Mtim.Nano(), changed: info.Ctim.Nano(), inode: info.Ino}
}
