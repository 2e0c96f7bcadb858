package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

// Provide gives a worktree that has been moved what its commit does not: submodules, installed dependencies, the files
// of the copy list, and the setup command's work. It does only what is out of date. No other ignored file comes along.
// The settings are the project's, with ProjectDir inside the worktree.
func (t *Tree) Provide(ctx context.Context, loaded settings.Loaded, runSetup func() error) (notes []string, err error) {
	label := t.Label()
	repo, err := t.Repo()
	if err != nil {
		return nil, err
	}
	found := findings{projects: map[string]bool{".": true}, manifests: map[string]string{}, submodules: git.Entries{}}
	tracked, err := repo.Tracked(ctx, func(name string, entry git.Entry) bool {
		found.note(name, entry)
		return len(loaded.Worktree.Copy) > 0
	})
	if err != nil {
		return nil, err
	}
	// Through a root, so that a link which an agent has left cannot lead our writes out of the worktree.
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if !repo.HasLFS() && slices.ContainsFunc(found.attributes, func(name string) bool { return usesLFS(root, name) }) {
		notes = append(notes, "git-lfs is not installed, so files kept in LFS are only pointers in the worktree. Install it, and run `git lfs install`.")
	}
	notes = append(notes, repo.FillSubmodules(ctx, label.Origin, found.submodules)...)
	label.Submodules = found.submodules.Paths()
	provided, err := provideDependencies(root, label, found.projects)
	if err != nil {
		return nil, err
	}
	project, _ := filepath.Rel(t.Root, loaded.ProjectDir)
	if err := copyListed(root, label.Origin, project, loaded.Worktree.Copy, tracked); err != nil {
		return nil, fmt.Errorf("cannot copy the files under [worktree] copy: %w", err)
	}
	setup := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, loaded.Worktree.Setup, found.manifests, provided)))
	due := len(loaded.Worktree.Setup) > 0 && setup != label.Setup
	if due {
		err = runSetup()
	}
	label.Provided = provided
	if err == nil {
		label.Setup = setup
	}
	// What of this is not ignored would pass for the agent's work, and a copied secret would be committed.
	if due || len(loaded.Worktree.Copy) > 0 {
		status, failed := repo.Status(ctx)
		for _, file := range status {
			if file.Code == "??" && !slices.Contains(label.Excluded, file.Path) {
				label.Excluded = append(label.Excluded, file.Path)
			}
		}
		err = errors.Join(err, failed)
	}
	return notes, errors.Join(err, t.relabel(label))
}

// findings are what a worktree's files say that it needs.
type findings struct {
	// projects are the folders with a manifest, and manifests has the version of each manifest and lockfile.
	projects   map[string]bool
	manifests  map[string]string
	attributes []string
	submodules git.Entries
}

var manifests = []string{
	"package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "pyproject.toml", "setup.py", "requirements.txt",
	"uv.lock", "poetry.lock", "Pipfile.lock", "go.mod", "go.sum", "Cargo.lock", "Gemfile.lock", "composer.lock",
}

func (f *findings) note(name string, entry git.Entry) {
	switch base := path.Base(name); {
	case entry.Mode == git.Submodule:
		f.submodules[name] = entry
	case base == ".gitattributes":
		f.attributes = append(f.attributes, name)
	case slices.Contains(manifests, base):
		f.projects[path.Dir(name)], f.manifests[name] = true, entry.ID
	}
}

func usesLFS(root *os.Root, attributes string) bool {
	text, _ := root.ReadFile(attributes)
	return strings.Contains(string(text), "filter=lfs")
}

// copyListed leaves a tracked file as the commit has it.
func copyListed(root *os.Root, origin, project string, patterns []string, tracked git.Entries) error {
	for _, pattern := range patterns {
		err := doublestar.GlobWalk(os.DirFS(filepath.Join(origin, project)), pattern, func(name string, _ fs.DirEntry) error {
			return copyTree(root, origin, filepath.Join(project, name), func(name string) bool {
				return filepath.Base(name) == ".git" || tracked[filepath.ToSlash(name)].ID != ""
			})
		}, doublestar.WithNoFollow())
		if err != nil {
			return err
		}
	}
	return nil
}

// Environment returns its environment with the paths that lead into the user's checkout, such as an active virtual environment's,
// leading into the worktree instead.
func (t *Tree) Environment(origin string) proc.Env {
	env := t.env
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH", "PWD"} {
		var folders []string
		for _, folder := range filepath.SplitList(env.Get(name)) {
			if moved := moveInto(t.Root, origin, folder); moved != folder && name == "PATH" {
				folders = append(folders, moved, folder) // its programs may be ones that the user has built
			} else {
				folders = append(folders, moved)
			}
		}
		if len(folders) > 0 {
			env = env.With(name + "=" + strings.Join(folders, string(os.PathListSeparator)))
		}
	}
	return env
}

// moveInto returns the place in root of a path in origin, and any other path as it is.
func moveInto(root, origin, path string) string {
	if below, err := filepath.Rel(origin, path); err == nil && filepath.IsLocal(below) {
		return filepath.Join(root, below)
	}
	return path
}
