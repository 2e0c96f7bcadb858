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
	"time"

	"github.com/bmatcuk/doublestar/v4"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

const setupLimit = 30 * time.Minute

// Provision says how to make a worktree ready to use.
type Provision struct {
	// Settings are those of the project, with ProjectDir inside the worktree.
	Settings settings.Loaded
	// Confine puts a command in the task's sandbox.
	Confine func(proc.Cmd) (proc.Cmd, error)
}

// Provide gives a worktree that has been moved what its commit does not: submodules, installed dependencies, the files
// of the copy list, and the setup command's work. It does only what is out of date. No other ignored file comes along.
func (t *Tree) Provide(ctx context.Context, p Provision) (notes []string, err error) {
	label := t.Label()
	repo, err := t.repo(ctx)
	if err != nil {
		return nil, err
	}
	found := findings{projects: map[string]bool{".": true}, manifests: map[string]string{}, submodules: git.Entries{}}
	tracked, err := repo.Tracked(ctx, func(name string, entry git.Entry) bool {
		found.note(name, entry)
		return len(p.Settings.Worktree.Copy) > 0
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
	notes, label.Submodules = append(notes, repo.FillSubmodules(ctx, label.Origin, found.submodules)...), found.submodules.Paths()
	provided, err := provideDependencies(root, label, found.projects)
	if err != nil {
		return nil, err
	}
	project, _ := filepath.Rel(t.Root, p.Settings.ProjectDir)
	if err := copyListed(root, label.Origin, project, p.Settings.Worktree.Copy, tracked); err != nil {
		return nil, fmt.Errorf("cannot copy the files under [worktree] copy: %w", err)
	}
	setup := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, p.Settings.Worktree.Setup, found.manifests, provided)))
	due := len(p.Settings.Worktree.Setup) > 0 && setup != label.Setup
	if due {
		err = runSetup(ctx, p)
	}
	if label.Provided = provided; err == nil {
		label.Setup = setup
	}
	// What of this is not ignored would pass for the agent's work, and a copied secret would be committed.
	if due || len(p.Settings.Worktree.Copy) > 0 {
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

func runSetup(ctx context.Context, p Provision) error {
	ctx, cancel := context.WithTimeoutCause(ctx, setupLimit, errors.New("it did not end within 30 minutes"))
	defer cancel()
	cmd, err := p.Confine(proc.Cmd{Argv: p.Settings.Worktree.Setup, Dir: p.Settings.ProjectDir, Env: ext.CallerOf(ctx).Env})
	if err != nil {
		return err
	}
	setup, err := proc.Start(cmd)
	if err == nil {
		err = setup.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("the command under [worktree] setup failed: %w", err)
	}
	return nil
}

// Environment returns env with the paths that lead into the user's checkout, such as an active virtual environment's,
// leading into the worktree instead.
func (t *Tree) Environment(env proc.Env, origin string) proc.Env {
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
