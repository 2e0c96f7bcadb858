package worktree

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"lanehand/server/tarfile"
)

// WriteSkipped writes a tar of the regular files that the last seal left out, but for those that cannot be read.
func (t *Tree) WriteSkipped(out io.Writer) error {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewWriter(out)
	for _, name := range t.Label().Skipped {
		err := filepath.WalkDir(filepath.Join(t.Root, string(name)), func(path string, entry fs.DirEntry, unreadable error) error {
			if unreadable != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // the seal has named it
			}
			within, _ := filepath.Rel(t.Root, path)
			return archiveFile(archive, root, within)
		})
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func archiveFile(archive *tar.Writer, root *os.Root, name string) error {
	file, err := root.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	return tarfile.Add(archive, filepath.ToSlash(name), file)
}

// ReadSkipped puts the files of such a tar into a folder. It writes nothing outside that, whatever the tar says.
func ReadSkipped(in io.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return tarfile.Each(in, func(header *tar.Header, content io.Reader) error { return extractFile(content, root, header) })
}

func extractFile(content io.Reader, root *os.Root, header *tar.Header) error {
	if err := root.MkdirAll(filepath.Dir(header.Name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, header.FileInfo().Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
