//go:build unix

package snapshot

import (
	"os"

	"golang.org/x/sys/unix"
)

// readFolder returns a folder's files, links and folders. Looking at each from the open folder is twice as quick as by its path.
func readFolder(dir string) ([]entry, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	entries, descriptor := make([]entry, 0, len(names)), int(folder.Fd())
	var info unix.Stat_t
	for _, name := range names {
		failed := unix.Fstatat(descriptor, name, &info, unix.AT_SYMLINK_NOFOLLOW)
		if failed != nil && !os.IsNotExist(failed) {
			return nil, &os.PathError{Op: "stat", Path: dir, Err: failed}
		}
		if found := kindOf(&info); failed == nil && found != absent {
			entries = append(entries, entry{record: record{Name: name, Kind: found, Stamp: stampOf(&info)}})
		}
	}
	return entries, err
}

func kindOf(info *unix.Stat_t) kind {
	switch form := info.Mode & unix.S_IFMT; {
	case form == unix.S_IFDIR:
		return folder
	case form == unix.S_IFLNK:
		return link
	case form != unix.S_IFREG:
		return absent
	case info.Mode&0o100 != 0:
		return executable
	}
	return regular
}

func stampOf(info *unix.Stat_t) Stamp {
	return Stamp{Size: info.Size, Modified: info.Mtim.Nano(), Changed: info.Ctim.Nano(), Inode: info.Ino}
}

// StampAt is that of a file, or of a link itself.
func StampAt(file string) (Stamp, error) {
	var info unix.Stat_t
	err := unix.Lstat(file, &info)
	return stampOf(&info), err
}
