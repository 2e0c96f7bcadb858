package checkout

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/realpath"
)

// DataFolder is a repository's own folder among those of a kind, in the user's data folder.
func DataFolder(repository git.Place, kind string) string {
	data := userdir.Data(nil)
	if err := os.MkdirAll(data, 0o700); err == nil {
		data = realpath.Of(data)
	}
	name := filepath.Base(strings.TrimSuffix(repository.CommonDir, string(filepath.Separator)+".git"))
	return filepath.Join(data, kind, fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(repository.CommonDir))))
}

// Aside makes a new folder for files that have no place in a checkout, and may be the only copy of someone's work.
// Lanehand never removes one.
func Aside(repository git.Place, name string) (*Checkout, error) {
	parent := DataFolder(repository, "kept")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	aside := &Checkout{Root: filepath.Join(parent, name), Modes: true}
	for number := 2; ; number++ {
		if err := os.Mkdir(aside.Root, 0o700); !errors.Is(err, fs.ErrExist) {
			return aside, err
		}
		aside.Root = filepath.Join(parent, fmt.Sprint(name, "-", number))
	}
}

// SetAside writes files into such a folder, and returns that.
func SetAside(repository git.Place, name string, files git.Files) (folder string, err error) {
	aside, err := Aside(repository, name)
	if err != nil {
		return "", err
	}
	for path, content := range files {
		if content.Mode != review.Absent {
			err = errors.Join(err, aside.Write(path, review.Content{}, content))
		}
	}
	return aside.Root, err
}
