package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
)

// MaxFileSize is the size of the largest file that a snapshot or a review holds.
const MaxFileSize = 32 << 20

// Skip says why a path is in no snapshot.
type Skip struct {
	Reason string `json:"reason"`
	// Stamp differs when the file has changed.
	Stamp string `json:"stamp,omitzero"`
}

// TooLarge is the reason for a file of more than MaxFileSize.
func TooLarge(size int64) string {
	return fmt.Sprintf("is too large to keep a copy of (%d MiB; the limit is %d)", (size+1<<20-1)>>20, MaxFileSize>>20)
}

// Unreadable is the reason for a file that could not be opened.
func Unreadable(err error) string {
	return "cannot be read: " + cmp.Or(errors.Unwrap(err), err).Error()
}

// Inspect reports whether a snapshot can hold the file. If not, it says why, unless the file is simply not there.
func Inspect(root, name string) (bool, Skip) {
	file := filepath.Join(root, name)
	info, err := os.Lstat(file)
	switch {
	case err != nil || Obstacle(root, name) != "":
		return false, Skip{}
	case info.Mode()&os.ModeSymlink != 0:
		return true, Skip{}
	case info.IsDir():
		if _, err := os.Lstat(filepath.Join(file, ".git")); err == nil {
			return false, Skip{Reason: "is a repository of its own"}
		}
		return false, Skip{}
	case !info.Mode().IsRegular():
		return false, Skip{}
	case info.Size() > MaxFileSize:
		return false, Skip{TooLarge(info.Size()), stamp(info)}
	}
	opened, err := os.Open(file)
	if err != nil {
		return false, Skip{Unreadable(err), stamp(info)}
	}
	return opened.Close() == nil, Skip{}
}

// Obstacle returns the file or link that stands where one of a path's folders should be, if there is one.
func Obstacle(root, name string) string {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if info, err := os.Lstat(filepath.Join(root, folder)); err == nil && !info.IsDir() {
			return folder
		}
	}
	return ""
}

func stamp(info os.FileInfo) string {
	return strconv.FormatInt(info.Size(), 10) + "@" + strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

func shortHash(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

// TracksModes reports whether the file system's executable bits mean anything.
func (r Repo) TracksModes(ctx context.Context) (bool, error) {
	return r.setting(ctx, "core.fileMode", "true")
}
