package realpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Spelling returns the name that a folder has for an entry. It differs from the one given only on a disk that ignores
// letter case, so the folder is read only where the entry also answers to another spelling.
func Spelling(folder, name string) string {
	other := swapCase(name)
	if _, err := os.Lstat(filepath.Join(folder, other)); other == name || err != nil {
		return name
	}
	opened, err := os.Open(folder)
	if err != nil {
		return name
	}
	defer opened.Close()
	names, _ := opened.Readdirnames(-1)
	at := slices.IndexFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
	if at < 0 || slices.Contains(names, name) {
		return name
	}
	return names[at]
}

// Misspelt reports whether a path below root, with forward slashes, reaches a file only because letter case is ignored.
func Misspelt(root, path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if Spelling(root, name) != name {
			return true
		}
		root = filepath.Join(root, name)
	}
	return false
}

// IgnoresCase reports whether any of some files below root also answers to its name in another letter case.
func IgnoresCase(root string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return Misspelt(root, swapCase(path)) })
}

func swapCase(name string) string {
	if upper := strings.ToUpper(name); upper != name {
		return upper
	}
	return strings.ToLower(name)
}
