// Package atomicfile replaces small files so that no reader, and no crash, leaves half of one.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes the file's folder if need be. It replaces a symbolic link, so resolve one first.
func Write(path string, text []byte, mode fs.FileMode) error {
	// The folder is open to whoever may read the file.
	if err := os.MkdirAll(filepath.Dir(path), 0o700|mode&0o044|mode&0o044>>2); err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".lanehand-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(text)
	if err := errors.Join(err, next.Chmod(mode), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
