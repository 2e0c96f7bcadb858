package snapshot

import (
	"io/fs"
	"os"
	"syscall"
)

// readFolder returns a folder's files, links and folders.
func readFolder(dir string) (entries []entry, err error) {
	listed, err := os.ReadDir(dir)
	for _, item := range listed {
		if info, gone := item.Info(); gone == nil && kindOf(info) != absent {
			entries = append(entries, entry{record: record{Name: item.Name(), Kind: kindOf(info), Stamp: stampOf(info)}})
		}
	}
	return entries, err
}

func kindOf(info fs.FileInfo) kind {
	return map[fs.FileMode]kind{0: regular, fs.ModeDir: folder, fs.ModeSymlink: link}[info.Mode().Type()]
}

func stampOf(info fs.FileInfo) stamp {
	modified, created := info.ModTime().UnixNano(), info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
	return stamp{Size: info.Size(), Modified: modified, Changed: max(modified, created)}
}

// ChangedAt is when a file was last written or came into being, in Unix nanoseconds.
func ChangedAt(file string) (int64, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return 0, err
	}
	return stampOf(info).Changed, nil
}
