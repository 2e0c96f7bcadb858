package worktree

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"lanehand/server/proc"
)

var sitePackages = [2]string{"lib/*/site-packages", "Lib/site-packages"}

// layerVenv makes a thin virtual environment over the user's, which may hold gigabytes. It reads their packages where
// they are, installs into itself, and finds what they installed in editable mode in the worktree.
func layerVenv(root *os.Root, origin, folder string) error {
	theirs := os.DirFS(filepath.Join(origin, folder))
	patterns := []string{"pyvenv.cfg", "lib64", "bin/*", "Scripts/*"}
	for _, pattern := range sitePackages {
		found, _ := fs.Glob(theirs, pattern)
		for _, packages := range found {
			packages = filepath.Join(folder, packages)
			// Path files are read in order, and the editable ones may import modules from here.
			link := filepath.Join(packages, "0-lanehand.pth")
			if err := errors.Join(root.MkdirAll(packages, 0o755), root.WriteFile(link, []byte(filepath.Join(origin, packages)+"\n"), 0o644)); err != nil {
				return err
			}
		}
		patterns = append(patterns, pattern+"/*.pth", pattern+"/*.egg-link", pattern+"/*editable*.py")
	}
	// Only the whole name counts: /src/app must not match /src/application.
	mention := regexp.MustCompile(`(?m)` + regexp.QuoteMeta(origin) + `([/\\'"\r]|$)`)
	for _, pattern := range patterns {
		found, _ := fs.Glob(theirs, pattern)
		for _, name := range found {
			if err := redirect(root, origin, filepath.Join(folder, name), mention); err != nil {
				return err
			}
		}
	}
	return nil
}

// redirect copies a file of the environment, with each mention of the user's checkout turned to the worktree.
func redirect(root *os.Root, origin, name string, mention *regexp.Regexp) error {
	info, err := os.Lstat(filepath.Join(origin, name))
	if err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o755)); err != nil || info.IsDir() {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return mirror{root.Name(), origin}.entry(root, name, name)
	}
	data, err := os.ReadFile(filepath.Join(origin, name))
	if err != nil {
		return err
	}
	if bytes.IndexByte(data, 0) < 0 {
		data = mention.ReplaceAllFunc(data, func(found []byte) []byte { return append([]byte(root.Name()), found[len(origin):]...) })
	}
	return root.WriteFile(name, data, info.Mode().Perm())
}

// editableIn returns the folders of a checkout that an active environment outside it imports from.
func editableIn(env proc.Env, origin string) (folders []string) {
	active := cmp.Or(env.Get("VIRTUAL_ENV"), env.Get("CONDA_PREFIX"))
	if active == "" || moveInto("", origin, active) != active {
		return nil
	}
	// A path file names the folder to import from, and setuptools' finder the package in it.
	within := regexp.QuoteMeta(origin) + `(?:[/\\][^'"\r\n]*)?`
	mention := regexp.MustCompile(`(?m)^(` + within + `)\r?$|: '(` + within + `)'`)
	for _, pattern := range sitePackages {
		paths, _ := fs.Glob(os.DirFS(active), pattern+"/*.pth")
		finders, _ := fs.Glob(os.DirFS(active), pattern+"/*editable*.py")
		for _, name := range append(paths, finders...) {
			text, _ := os.ReadFile(filepath.Join(active, name))
			for _, match := range mention.FindAllStringSubmatch(string(text), -1) {
				folders = append(folders, cmp.Or(match[1], filepath.Dir(match[2])))
			}
		}
	}
	return slices.Compact(folders)
}
