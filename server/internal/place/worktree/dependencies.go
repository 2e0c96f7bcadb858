package worktree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// dependencyFolders are where package managers install into a project.
var dependencyFolders = []string{"node_modules", "vendor", ".venv", "venv", ".husky/_"}

// provideDependencies gives each project what is installed in the user's checkout, and returns the version of each folder.
// Nothing is linked in a way that would let a write reach the user's own.
func provideDependencies(root *os.Root, label Label, projects map[string]bool) (provided map[string]string, err error) {
	provided = map[string]string{}
	for project := range projects {
		for _, kind := range dependencyFolders {
			folder := filepath.Join(project, kind)
			version := versionOf(filepath.Join(label.Origin, folder))
			_, missing := root.Lstat(folder)
			// One that we did not put there is tracked, or the setup command's.
			if version == "" || missing == nil && label.Provided[folder] == "" && !isOurs(root, folder) {
				continue
			}
			provided[folder] = version
			if missing == nil && label.Provided[folder] == version {
				continue
			}
			if err := install(root, label.Origin, folder); err != nil {
				return nil, fmt.Errorf("cannot give the worktree its %s: %w", folder, err)
			}
		}
	}
	return provided, nil
}

// ignoreAll marks a folder as ours, and keeps it out of the change whatever the project ignores.
const ignoreAll = "# Provided by Lanehand.\n*\n"

func isOurs(root *os.Root, folder string) bool {
	text, _ := root.ReadFile(filepath.Join(folder, ".gitignore"))
	return string(text) == ignoreAll
}

func install(root *os.Root, origin, folder string) error {
	ignore := filepath.Join(folder, ".gitignore")
	if err := errors.Join(root.RemoveAll(folder), root.MkdirAll(folder, 0o755), root.WriteFile(ignore, []byte(ignoreAll), 0o644)); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(origin, folder, "pyvenv.cfg")); err == nil {
		return layerVenv(root, origin, folder)
	}
	return copyTree(root, origin, folder, func(name string) bool { return name == ignore || name == filepath.Join(folder, ".cache") })
}

// versionOf changes when a package manager installs into a folder. It is "" if there is no such folder.
func versionOf(folder string) (version string) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return ""
	}
	for _, pattern := range []string{".package-lock.json", ".modules.yaml", ".yarn-*", "modules.txt", sitePackages[0], sitePackages[1]} {
		matches, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, match := range matches {
			if info, err := os.Stat(filepath.Join(folder, match)); err == nil {
				version += fmt.Sprint(info.ModTime().UnixNano(), " ")
			}
		}
	}
	entries, _ := os.ReadDir(folder)
	packages := 0
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			packages++
		}
	}
	return fmt.Sprint(version, packages)
}

// copyTree copies a file or a folder of the user's checkout to the same place in the worktree, but for what it is to skip.
func copyTree(root *os.Root, origin, top string, skip func(name string) bool) error {
	if err := root.MkdirAll(filepath.Dir(top), 0o755); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(origin), filepath.ToSlash(top), func(name string, entry fs.DirEntry, err error) error {
		switch name = filepath.FromSlash(name); {
		case err != nil:
			return err
		case skip(name) && entry.IsDir():
			return filepath.SkipDir
		case skip(name):
			return nil
		case entry.IsDir():
			return root.MkdirAll(name, 0o755)
		case entry.Type() == fs.ModeSymlink:
			return copyLink(root, origin, name)
		case entry.Type().IsRegular():
			return copyFile(root, origin, name)
		}
		return nil
	})
}

// copyLink keeps a link to one of the project's own packages inside the worktree.
func copyLink(root *os.Root, origin, name string) error {
	target, err := os.Readlink(filepath.Join(origin, name))
	if err != nil {
		return err
	}
	if reached := filepath.Join(origin, filepath.Dir(name), target); !filepath.IsAbs(target) && moveInto(root.Name(), origin, reached) == reached {
		target = reached
	}
	return errors.Join(root.RemoveAll(name), root.Symlink(moveInto(root.Name(), origin, target), name))
}

func copyFile(root *os.Root, origin, name string) error {
	from, err := os.Open(filepath.Join(origin, name))
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if old, err := root.Lstat(name); err == nil {
		if old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
			return nil
		}
		_ = root.Remove(name)
	}
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), root.Chtimes(name, info.ModTime(), info.ModTime()))
}
