package workspace

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// Worktree is a workspace in one of our worktrees: a queue's, that of hooks and tests, or one opened to try a task.
// Its holder is alone in using it, until Release.
type Worktree struct {
	Workspace
	*worktree.Tree
	Release func()
	// Notes say, during a visit, what became of anything that was found in it.
	Notes []string
	// folder is the project's place in the checkout.
	folder string
	// want is what it was last filled with.
	want worktree.Contents
}

// Borrow waits for the named worktree. Work there has the folder, the settings and the policy that it has in w, except
// that it can always write: the worktree is not the checkout that a read-only mode protects.
func (w Workspace) Borrow(ctx context.Context, name string) (*Worktree, error) {
	tree := w.host.Worktrees.Tree(name, w.Env)
	release, err := tree.Take(ctx)
	if err != nil {
		return nil, err
	}
	borrowed := &Worktree{Workspace: w, Tree: tree, Release: release, folder: strings.TrimPrefix(w.Dir, w.Root)}
	borrowed.Origin = w.UserRoot()
	borrowed.Workspace.Root, borrowed.Dir = tree.Root, tree.Folder(borrowed.folder)
	borrowed.Settings.ProjectDir = tree.Root + strings.TrimPrefix(w.Settings.ProjectDir, w.Root)
	borrowed.Env = tree.Environment(w.Root)
	if w.Policy.mode.ReadOnly() {
		borrowed.Policy = Agent(ext.ModeAsk)
	}
	return borrowed, nil
}

// Visit runs work in the named worktree, prepared with the contents.
func (w Workspace) Visit(ctx context.Context, name string, want worktree.Contents, work func(*Worktree) error) error {
	// Ignored files outlast a visit, so the user's commands must not find programs that confined code has left.
	if want.Disposable && w.Policy.user {
		name += "-user"
	}
	tree, err := w.Borrow(ctx, name)
	if err != nil {
		return err
	}
	defer tree.Release()
	if tree.Notes, err = tree.Fill(ctx, want); err != nil {
		return err
	}
	if _, err := tree.Prepare(ctx); err != nil {
		return err
	}
	return work(tree)
}

// Fill makes the worktree hold the contents.
func (t *Worktree) Fill(ctx context.Context, want worktree.Contents) (notes []string, err error) {
	want.Origin = t.Origin
	t.want = want
	notes, err = t.Move(ctx, want)
	t.Dir = t.Folder(t.folder)
	return notes, err
}

// Prepare makes a filled worktree ready to use.
func (t *Worktree) Prepare(ctx context.Context) (notes []string, err error) {
	return t.Provide(ctx, t.want, worktree.Provision{Settings: t.Settings, CanShare: t.canShare, RunSetup: func() error {
		if err := t.runSetup(ctx); err != nil {
			return fmt.Errorf("the command under [worktree] setup failed: %w", err)
		}
		return nil
	}})
}

// canShare is false for a worktree that is the user's to work in, which they do outside the sandbox.
func (t *Worktree) canShare(overlay sandbox.Overlay) bool {
	bwrap, inUse := t.bubblewrap()
	return inUse && (t.want.Task != "" || t.want.Disposable) && bwrap.CanOverlay(overlay)
}

// runSetup is confined even for the user, who has not asked to run what the worktree holds.
func (t *Worktree) runSetup(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Minute, errors.New("it did not end within 30 minutes"))
	defer cancel()
	w := t.Workspace
	w.Installs = true
	if w.Policy.user {
		w.Policy = Agent(ext.ModeAsk)
	}
	setup, err := w.Start(proc.Cmd{Argv: w.Settings.Worktree.Setup, Dir: w.Settings.ProjectDir, Env: w.Env})
	if err != nil {
		return err
	}
	return setup.Wait(ctx)
}
