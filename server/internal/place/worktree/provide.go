package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// Provision is what making a worktree ready takes from the workspace that it is for.
type Provision struct {
	// Settings are the project's, with ProjectDir inside the worktree.
	Settings settings.Loaded
	// CanShare reports whether the sandbox, if commands run in one, can lay a folder over the user's.
	CanShare func(sandbox.Overlay) bool
	RunSetup func() error
}

// Provide gives a worktree that has been moved what its commit does not: submodules, installed dependencies, copies of
// the user's files, the setup command's work, and the changes beside the commit. It does only what is out of date.
func (t *Tree) Provide(ctx context.Context, want Contents, with Provision) (notes []string, err error) {
	label := t.Label()
	repo, err := t.Repo()
	if err != nil {
		return nil, err
	}
	found := &t.memory().found
	if err := found.update(ctx, repo, label.Files); err != nil {
		return nil, err
	}
	// Through a root, so that a link which an agent has left cannot lead our writes out of the worktree.
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if notes, err = t.fillIn(ctx, repo, root, &label); err != nil {
		return nil, err
	}
	err = t.provideDependencies(root, &label, found.projects(), with.CanShare)
	if err == nil {
		err = t.copyFiles(ctx, repo, root, &label, want, with.Settings)
	}
	// The setup command's sandbox goes by the label.
	if err := errors.Join(err, t.relabel(label)); err != nil {
		return nil, err
	}
	if err := t.setUp(ctx, repo, &label, with); err != nil {
		return nil, errors.Join(err, t.relabel(label))
	}
	if label.Began, err = t.nextTick(); err != nil {
		return nil, err
	}
	label.noteStored(want.Beside)
	if err := t.lay(repo, want.Beside); err != nil {
		label.Began = 0
		return nil, errors.Join(err, t.relabel(label))
	}
	return notes, t.relabel(label)
}

// fillIn gives the worktree the submodules and the files of LFS that its commit names, and labels it with what it lacks.
func (t *Tree) fillIn(ctx context.Context, repo git.Repo, root *os.Root, label *Label) (notes []string, err error) {
	found := &t.memory().found
	var pointers []string
	if found.usesLFS(root) {
		if !repo.HasLFS() {
			notes = append(notes, "git-lfs is not installed, so files kept in LFS are only pointers in the worktree. "+
				"Install it, and run `git lfs install`.")
		}
		if pointers, err = repo.FillPointers(ctx); err != nil {
			return nil, err
		}
	}
	filled := repo.FillSubmodules(ctx, label.Origin, found.submodules)
	label.Submodules, label.Lacks = filled.Commits, nil
	for _, path := range slices.Sorted(maps.Keys(filled.Missing)) {
		label.Lacks = append(label.Lacks, "the submodule "+ext.PathText(path))
		notes = append(notes, fmt.Sprintf("The submodule %s is not checked out as it should be; "+
			"run `git submodule update --init --recursive` in your checkout (%v).", path, filled.Missing[path]))
	}
	if pointers = append(pointers, filled.Pointers...); len(pointers) > 0 {
		label.Lacks = append(label.Lacks, "what LFS holds for "+prompt.Listed(pointers))
	}
	return notes, nil
}

// setUp runs the setup command, if anything that it depends on has changed.
func (t *Tree) setUp(ctx context.Context, repo git.Repo, label *Label, with Provision) (err error) {
	rules := with.Settings.Worktree
	version := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, rules.Setup, t.memory().found.manifests, label.Provided)))
	due := len(rules.Setup) > 0 && version != label.Setup
	if due {
		err = with.RunSetup()
	}
	if err == nil {
		label.Setup = version
	}
	if !due && len(rules.Copy) == 0 {
		return nil
	}
	// What of this is not ignored would pass for the agent's work, and a copied secret would be committed.
	status, failed := repo.Status(ctx)
	for _, file := range status {
		if file.Code == "??" && !slices.Contains(label.Excluded, file.Path) {
			label.Excluded = append(label.Excluded, file.Path)
		}
	}
	return errors.Join(err, failed)
}

// nextTick returns a time that is later than all that we have written, and no later than what is written next.
func (t *Tree) nextTick() (tick int64, err error) {
	last, err := snapshot.Now(t.layers())
	for tick = last; tick == last && err == nil; tick, err = snapshot.Now(t.layers()) {
		runtime.Gosched()
	}
	return tick, err
}

// Environment returns its environment with the paths that lead into the user's checkout, such as an active virtual environment's,
// leading into the worktree instead.
func (t *Tree) Environment(origin string) proc.Env {
	env := t.env
	if editable := editableIn(env, origin); len(editable) > 0 {
		env = env.With("PYTHONPATH=" + strings.Join(append(editable, filepath.SplitList(env.Get("PYTHONPATH"))...), string(os.PathListSeparator)))
	}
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
