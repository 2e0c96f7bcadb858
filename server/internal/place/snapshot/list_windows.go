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

func stampOf(info fs.FileInfo) Stamp {
	modified, created := info.ModTime().UnixNano(), info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
	return Stamp{Size: info.Size(), Modified: modified, Changed: max(modified, created)}
}

// StampAt is that of a file, or of a link itself.
func StampAt(file string) (Stamp, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return Stamp{}, err
	}
	return stampOf(info), nil
}
