// Package tarfile writes regular files into a tar, and goes through one.
package tarfile

import (
	"archive/tar"
	"errors"
	"io"
	"os"
)

// Add writes an open file under a name, and closes it.
func Add(archive *tar.Writer, name string, file *os.File) error {
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm())}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, info.Size())
	return err
}

// Each calls take with every entry, until that fails.
func Each(in io.Reader, take func(header *tar.Header, content io.Reader) error) error {
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(header, archive)
		}
		if err != nil {
			return err
		}
	}
}
