package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// largeBlob is the size from which a blob is a file beside the database. SQLite would hold several copies of it in
// memory, write it twice, and never give its space back.
const largeBlob = 1 << 20

func (s *Store) largeDir() string { return filepath.Join(filepath.Dir(s.path), "blobs") }

func (s *Store) putLarge(key, data string) error {
	if len(data) < largeBlob {
		return nil
	}
	target := filepath.Join(s.largeDir(), key)
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	_ = os.Mkdir(s.largeDir(), 0o700) // it may be there, and otherwise the write says what is wrong
	if err := writePacked(target, data); err != nil {
		return fmt.Errorf("%w to %s: %s. See that the disk is not full, and try again", errUnwritable, s.largeDir(), err.Error())
	}
	return nil
}

func writePacked(target, data string) error {
	file, err := os.CreateTemp(filepath.Dir(target), "new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	packed, _ := zstd.NewWriter(nil, packing...)
	packed.ResetContentSize(file, int64(len(data)))
	_, err = packed.Write(readOnly(data))
	if err := errors.Join(err, packed.Close(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}

func (s *Store) getLarge(key string) (string, error) {
	file, err := os.Open(filepath.Join(s.largeDir(), key))
	if errors.Is(err, fs.ErrNotExist) {
		return "", ErrMissing
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	var header zstd.Header
	start := make([]byte, zstd.HeaderMaxSize)
	if _, err := file.ReadAt(start, 0); err != nil || header.Decode(start) != nil || header.FrameContentSize > 1<<30 {
		return "", s.explain(errGarbled)
	}
	packed, _ := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	defer packed.Close()
	var data strings.Builder
	data.Grow(int(header.FrameContentSize))
	if _, err := io.Copy(&data, packed); err != nil {
		return "", s.explain(errGarbled)
	}
	return data.String(), nil
}

func (s *Store) keepLarge(used map[string]bool) (err error) {
	files, _ := os.ReadDir(s.largeDir())
	for _, file := range files {
		if !used[file.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(s.largeDir(), file.Name())))
		}
	}
	return err
}
