package workspace

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Commands write to these folders too, and may have left a link, a pipe or a huge file under any name.

// maxWritten is far more than a sign-in, a log of stashes or a file of settings holds.
const maxWritten = 1 << 20

// readIn returns nothing for what is missing or no ordinary file.
func readIn(folder, name string) []byte {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxWritten {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxWritten))
	return data
}

func replaceIn(folder, name, text string) error {
	if now := readIn(folder, name); now != nil && string(now) == text {
		return nil
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	next := name + "." + rand.Text()
	return errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(next, []byte(text), 0o600), root.Rename(next, name))
}

func removeIn(folder, name string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil //nolint:nilerr // nothing has been written yet
	}
	defer root.Close()
	return root.RemoveAll(name)
}
