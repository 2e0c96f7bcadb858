package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lanehand/server/proc/sandbox"
	"lanehand/server/realpath"
)

// dependencyFolders are where package managers install into a project.
var dependencyFolders = []string{"node_modules", "vendor", ".venv", "venv", ".husky/_"}

// provideDependencies gives each project what is installed in the user's checkout, and notes the version of each folder.
// Nothing is shared in a way that would let a write reach the user's own.
func (t *Tree) provideDependencies(root *os.Root, label *Label, projects []string, canShare func(sandbox.Overlay) bool) error {
	was := label.Provided
	label.Provided = map[string]string{}
	for _, project := range projects {
		for _, kind := range dependencyFolders {
			folder := filepath.Join(project, kind)
			version := versionOf(filepath.Join(label.Origin, folder))
			_, missing := root.Lstat(folder)
			// One that we did not put there is tracked, or the setup command's.
			if version == "" || missing == nil && was[folder] == "" && !isOurs(root, folder) {
				continue
			}
			shared := label.Shared[folder] != ""
			if missing != nil || was[folder] != version || shared && !canShare(t.overlay(folder, label.Shared[folder])) {
				if err := t.install(root, label, folder, canShare); err != nil {
					return fmt.Errorf("cannot give the worktree its %s: %w", folder, err)
				}
			}
			label.Provided[folder] = version
		}
	}
	for folder := range label.Shared {
		if label.Provided[folder] == "" {
			delete(label.Shared, folder)
			_ = root.RemoveAll(folder) // it holds only links
		}
	}
	t.sweepLayers()
	return nil
}

// ignoreAll marks a folder as ours, and keeps it out of the change whatever the project ignores.
const ignoreAll = "# Provided by Lanehand.\n*\n"

func isOurs(root *os.Root, folder string) bool {
	text, _ := root.ReadFile(filepath.Join(folder, ".gitignore"))
	return string(text) == ignoreAll
}

func (t *Tree) install(root *os.Root, label *Label, folder string, canShare func(sandbox.Overlay) bool) (err error) {
	theirs := realpath.Of(filepath.Join(label.Origin, folder))
	_, notVenv := os.Stat(filepath.Join(theirs, "pyvenv.cfg"))
	share := notVenv != nil && isLarge(theirs) && canShare(t.overlay(folder, theirs))
	// A copy is brought up to date. Anything else is made afresh.
	if share || notVenv == nil || label.Shared[folder] != "" {
		err = root.RemoveAll(folder)
	}
	delete(label.Shared, folder)
	if err := errors.Join(err, markOurs(root, folder)); err != nil {
		return err
	}
	switch {
	case notVenv == nil:
		return layerVenv(root, label.Origin, folder)
	case share:
		return t.share(root, label, folder, theirs)
	}
	return mirror{t.Root, label.Origin}.folder(root, folder, folder, ".gitignore", ".cache")
}

func markOurs(root *os.Root, folder string) error {
	return errors.Join(root.MkdirAll(folder, 0o755), root.WriteFile(filepath.Join(folder, ".gitignore"), []byte(ignoreAll), 0o644))
}

// fewToCopy is how many files are copied in less time than a further mount would cost, over the life of a worktree.
const fewToCopy = 500

func isLarge(folder string) bool {
	count := 0
	_ = filepath.WalkDir(folder, func(string, fs.DirEntry, error) error {
		if count++; count > fewToCopy {
			return filepath.SkipAll
		}
		return nil
	})
	return count > fewToCopy
}

// versionOf changes when a package manager installs into a folder. It is "" if there is no such folder.
func versionOf(folder string) (version string) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return ""
	}
	for _, pattern := range []string{".package-lock.json", ".modules.yaml", ".yarn-*", ".pnpm/lock.yaml", "modules.txt", sitePackages[0], sitePackages[1]} {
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
