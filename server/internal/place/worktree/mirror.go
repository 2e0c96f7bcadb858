package worktree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mirror copies files of the user's checkout to the same place in a worktree, and passes over those that are there
// already. Where the file system can, as btrfs and XFS do, a copy shares its blocks.
type mirror struct{ worktree, origin string }

// folder makes a folder of into like the user's folder at path, but for the names that it is to leave alone.
func (m mirror) folder(into *os.Root, name, path string, leave ...string) error {
	entries, err := os.ReadDir(filepath.Join(m.origin, path))
	if err != nil {
		return err
	}
	if old, err := into.Lstat(name); err != nil || !old.IsDir() {
		if err := errors.Join(into.RemoveAll(name), into.Mkdir(name, 0o755)); err != nil {
			return err
		}
	}
	inner, err := into.OpenRoot(name)
	if err != nil {
		return err
	}
	defer inner.Close()
	ours, err := fs.ReadDir(inner.FS(), ".")
	for _, old := range ours {
		_, theirs := slices.BinarySearchFunc(entries, old.Name(), func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if !theirs && !slices.Contains(leave, old.Name()) {
			err = errors.Join(err, inner.RemoveAll(old.Name()))
		}
	}
	for _, entry := range entries {
		if err == nil && !slices.Contains(leave, entry.Name()) {
			err = m.entry(inner, entry.Name(), filepath.Join(path, entry.Name()))
		}
	}
	return err
}

// entry does that for a file, a link or a folder.
func (m mirror) entry(into *os.Root, name, path string) error {
	theirs, err := os.Lstat(filepath.Join(m.origin, path))
	switch {
	case err != nil:
		return err
	case theirs.IsDir():
		return m.folder(into, name, path)
	case theirs.Mode().IsRegular():
		return copyFile(into, name, filepath.Join(m.origin, path), theirs)
	case theirs.Mode().Type() != fs.ModeSymlink:
		return nil
	}
	target, err := os.Readlink(filepath.Join(m.origin, path))
	if err != nil {
		return err
	}
	return link(into, name, m.target(path, target))
}

// target keeps a link to one of the project's own packages inside the worktree, and one to elsewhere working.
func (m mirror) target(path, target string) string {
	if reached := filepath.Join(m.origin, filepath.Dir(path), target); !filepath.IsAbs(target) && moveInto(m.worktree, m.origin, reached) == reached {
		return reached
	}
	return moveInto(m.worktree, m.origin, target)
}

func link(into *os.Root, name, target string) error {
	if old, _ := into.Readlink(name); old == target {
		return nil
	}
	return errors.Join(into.RemoveAll(name), into.Symlink(target, name))
}

func isCopy(ours, theirs fs.FileInfo) bool {
	return ours != nil && theirs != nil && ours.Mode().IsRegular() && ours.Size() == theirs.Size() && ours.ModTime().Equal(theirs.ModTime())
}

func copyFile(into *os.Root, name, source string, theirs fs.FileInfo) error {
	if ours, _ := into.Lstat(name); isCopy(ours, theirs) {
		return nil
	} else if ours != nil {
		_ = into.RemoveAll(name) // if that fails, so does creating it
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, theirs.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), into.Chtimes(name, theirs.ModTime(), theirs.ModTime()))
}
