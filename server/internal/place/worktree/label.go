package worktree

import (
	"context"
	"errors"
	"os"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Label says what a worktree holds. It is a file beside the worktree, out of an agent's reach.
type Label struct {
	// Origin is the user's checkout that it was made for.
	Origin string `json:"origin"`
	// Task is the task whose work it holds, on top of the commit Base.
	Task string `json:"task,omitzero"`
	Base string `json:"base,omitzero"`
	// Disposable is as in Contents.
	Disposable bool `json:"disposable,omitzero"`
	// Files is the tree that it held when it was last moved or sealed.
	Files string `json:"files,omitzero"`

	// Provided has the version of each dependency folder, and Setup that of all that the setup command last ran on.
	Provided map[string]string `json:"provided,omitzero"`
	Setup    string            `json:"setup,omitzero"`
	// Shared has, for each of those folders that the sandbox lays over the user's own, where that is.
	Shared map[string]string `json:"shared,omitzero"`
	// Copied are the user's files that we put there, and Excluded all that we put there and that git does not ignore.
	Copied   []string `json:"copied,omitzero"`
	Excluded []string `json:"excluded,omitzero"`
	// Submodules has the commit of each.
	Submodules map[string]string `json:"submoduleCommits,omitzero"`
	Sparsity   git.Sparsity      `json:"sparsity,omitzero"`
	// Lacks names what its commit calls for, and it could not be given.
	Lacks []string `json:"lacks,omitzero"`

	// Began is when it was last made ready, by the file system's clock, or 0. An ignored file that is newer is the task's.
	Began int64 `json:"began,omitzero"`
	// Beside has the key of each file outside Files that holds work which is stored elsewhere. Outputs are those of
	// them that no submodule tracks.
	Beside  map[string]string `json:"beside,omitzero"`
	Outputs []string          `json:"outputs,omitzero"`
	// Skipped are the files and folders that the last seal had to leave out.
	Skipped []store.Name `json:"skipped,omitzero"`
}

// Label is empty for a worktree that has not been made.
func (t *Tree) Label() (label Label) {
	if data, err := os.ReadFile(t.labelFile()); err == nil {
		_ = ext.Unmarshal(data, &label)
	}
	return label
}

// Rebase says that the work up to a commit has landed, so that the task's change is counted from there.
func (t *Tree) Rebase(ctx context.Context, base string) error {
	repo, err := t.Repo()
	if err != nil {
		return err
	}
	label := t.Label()
	label.Base = base
	return errors.Join(t.relabel(label), repo.Detach(ctx, base))
}

func (t *Tree) relabel(label Label) error {
	data, err := ext.Marshal(label)
	if err != nil {
		return err
	}
	if err := os.WriteFile(t.labelFile()+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(t.labelFile()+".new", t.labelFile())
}

func (t *Tree) labelFile() string { return t.Root + ".json" }

// Touched lists the files that a task has changed in the worktree since it was last sealed. It only looks, and needs no turn.
func (t *Tree) Touched(ctx context.Context, task string) (paths []string) {
	repo, err := t.Repo()
	if err != nil || t.Label().Task != task {
		return nil
	}
	status, _ := repo.Status(ctx)
	for _, file := range status {
		paths = append(paths, file.Path)
	}
	return paths
}
