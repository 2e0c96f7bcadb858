package workspace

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

// RealPath is where a write to path would land. Unlike EvalSymlinks it takes files that do not exist yet, and links to them.
func RealPath(path string) string {
	links := 0
	var resolve func(string) string
	resolve = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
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
