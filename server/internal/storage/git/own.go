package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lanehand/server/atomicfile"
)

// OwnObjects is where our calls of git write objects. They read the repository's too.
func (p Place) OwnObjects() string { return filepath.Join(p.StateDir(), "objects") }

func (p Place) objects() string { return filepath.Join(p.CommonDir, "objects") }

func (p Place) prepareOwnObjects() error {
	alternates := filepath.Join(p.OwnObjects(), "info", "alternates")
	if _, err := os.Stat(alternates); err == nil {
		return nil
	}
	// A repository that has been moved must not be begun again in its old place.
	if _, err := os.Stat(p.objects()); err != nil {
		return err
	}
	return atomicfile.Write(alternates, []byte("../../objects\n"), 0o600)
}

// OwnObjectsLast is how long our own objects are kept. Whatever must last longer is pinned, and so in the repository.
const OwnObjectsLast = 14 * 24 * time.Hour

// PruneOwnObjects removes those that git has not written, or found again, for so long.
func (p Place) PruneOwnObjects(age time.Duration) (err error) {
	_ = filepath.WalkDir(p.OwnObjects(), func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() || entry.Name() == "alternates" {
			return nil
		}
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) >= age {
			err = errors.Join(err, os.Remove(path))
		}
		return nil
	})
	return err
}
