package checkout

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/realpath"
)

// Read returns what a path holds. As in git, a folder, and anything behind a link, is no file of the checkout.
func (c *Checkout) Read(name string) (review.Content, error) {
	file := filepath.Join(c.Root, name)
	if git.Obstacle(c.Root, name) != "" {
		return review.Content{}, nil
	}
	info, err := os.Lstat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return review.Content{}, nil
	case err != nil:
		return review.Content{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		return review.Content{Mode: review.Link, Data: filepath.ToSlash(target)}, err
	case !info.Mode().IsRegular():
		return review.Content{}, nil
	}
	data, err := readText(file, info.Size())
	if c.Modes && info.Mode()&0o100 != 0 {
		return review.Content{Mode: review.Executable, Data: data}, err
	}
	return review.Content{Mode: review.Regular, Data: data}, err
}

// readText is os.ReadFile without a second copy of the data.
func readText(name string, size int64) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	text.Grow(int(size))
	_, err = io.CopyBuffer(&text, struct{ io.Reader }{file}, make([]byte, min(size+1, 64<<10)))
	return text.String(), err
}

// ReadAll is Read for many paths. Of two that differ only in letter case, a disk that ignores case has just one.
func (c *Checkout) ReadAll(paths []string) (files git.Files, err error) {
	spellings := map[string]int{}
	for _, name := range paths {
		spellings[strings.ToLower(name)]++
	}
	files = git.Files{}
	for _, name := range paths {
		if spellings[strings.ToLower(name)] > 1 && realpath.Misspelt(c.Root, name) {
			files[name] = review.Content{}
			continue
		}
		if files[name], err = c.Read(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Write replaces a file in one move, and only if it still holds what we last saw.
func (c *Checkout) Write(name string, was, content review.Content) error {
	if now, err := c.Read(name); err != nil || now != was {
		return errors.Join(err, fmt.Errorf("%s has just changed; try again", name))
	}
	file := filepath.Join(c.Root, name)
	if content.Mode == review.Absent {
		err := os.Remove(file)
		for folder := path.Dir(name); folder != "." && os.Remove(filepath.Join(c.Root, folder)) == nil; {
			folder = path.Dir(folder)
		}
		return err
	}
	if obstacle := git.Obstacle(c.Root, name); obstacle != "" {
		return fmt.Errorf("cannot write %s: %s is in the way, and is no folder", name, obstacle)
	}
	old, _ := os.Lstat(file)
	if old != nil && old.IsDir() && os.Remove(file) != nil {
		return fmt.Errorf("cannot write %s: a folder with files in it is in the way", name)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	temporary := temporaryFor(file)
	defer os.Remove(temporary)
	if err := create(temporary, content, old); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return os.Rename(temporary, file)
}

// temporaryFor always gives the same name, so that recovery finds what a crash left.
func temporaryFor(file string) string { return filepath.Join(filepath.Dir(file), ".lanehand-write") }

// Tidy removes what a crash has left of a write to a path.
func (c *Checkout) Tidy(name string) { _ = os.Remove(temporaryFor(filepath.Join(c.Root, name))) }

// create writes a file with the permissions of the one that it is to replace.
func create(file string, content review.Content, old fs.FileInfo) error {
	if content.Mode == review.Link {
		return os.Symlink(filepath.FromSlash(content.Data), file)
	}
	executable := content.Mode == review.Executable
	permissions := fs.FileMode(0o666)
	if executable {
		permissions = 0o777
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	if old != nil && old.Mode().IsRegular() {
		permissions = old.Mode().Perm()
		if !executable {
			permissions &^= 0o111
		} else if permissions&0o100 == 0 {
			permissions |= permissions & 0o444 >> 2
		}
		_ = out.Chmod(permissions) // Some file systems have no permissions to set.
	}
	_, err = out.WriteString(content.Data)
	return errors.Join(err, out.Sync(), out.Close())
}
