// Package realpath gives each file one name, whichever links lead to it and in whichever letter case it was asked for.
package realpath

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	maxLinks = 40
	// maxPath is more than any system can open.
	maxPath = 4096
)

// Existing is the name of a file that must exist.
func Existing(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return trueCase(resolved), nil
}

// Of is where a write to path would land. It takes files that do not exist yet, and links to them.
func Of(path string) string {
	links := 0
	var resolve func(string) string
	resolve = func(path string) string {
		if resolved, err := Existing(path); err == nil {
			return resolved
		}
		folder, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if folder == "" || name == "" || len(path) > maxPath {
			return filepath.Clean(path)
		}
		folder = resolve(folder)
		target, err := os.Readlink(filepath.Join(folder, name))
		if err != nil || links == maxLinks {
			return filepath.Join(folder, name)
		}
		links++
		if !filepath.IsAbs(target) {
			target = folder + string(filepath.Separator) + target
		}
		return resolve(target)
	}
	return resolve(path)
}

func trueCase(path string) string {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if folder == path {
		return path
	}
	return filepath.Join(trueCase(folder), Spelling(folder, name))
}
