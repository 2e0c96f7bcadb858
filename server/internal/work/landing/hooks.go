package landing

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// hookChanges reports that a hook changed what was to be committed. Naming tree in the next attempt agrees to that.
type hookChanges struct {
	tree, patch string
	paths       []string
}

func (h *hookChanges) Error() string {
	return fmt.Sprintf("The pre-commit hook changed %s after the review. Nothing was committed.", prompt.Listed(h.paths))
}

// beforeCommit returns the tree and the message as the hooks leave them.
func (j *job) beforeCommit(ctx context.Context, hooks git.Hooks, offer change.Proposal) (commit, error) {
	made := commit{tree: offer.Tree, message: strings.TrimSpace(j.request.Message)}
	seen, _ := j.hooked.Load(offer.Tree)
	agreed := seen == j.request.Hooked
	if agreed {
		made.tree = j.request.Hooked
	}
	if !hooks.Has(git.PreCommit, git.PrepareMsg, git.CommitMsg) {
		return made, nil
	}
	j.progress.Stage("running the commit hooks")
	err := j.inRoom(ctx, hooks, offer.Tip, made.tree, func(hooks git.Hooks) (err error) {
		if !agreed {
			if made.tree, err = hooks.Check(ctx, made.tree); err != nil {
				return err
			}
		}
		if made.tree != offer.Tree && made.tree != j.request.Hooked {
			return j.showChanges(ctx, offer.Tree, made.tree)
		}
		made.message, err = hooks.Message(ctx, made.message)
		return err
	})
	made.message = strings.TrimSpace(made.message)
	return made, err
}

func (j *job) showChanges(ctx context.Context, reviewed, hooked string) error {
	difference, err1 := j.space.Git().Diff(ctx, reviewed, hooked)
	patch, err2 := j.space.Git().Patch(ctx, reviewed, hooked)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	j.hooked.Store(reviewed, hooked)
	return &hookChanges{tree: hooked, patch: patch, paths: difference.Paths()}
}

// afterCommit runs the hook that, as in git, cannot fail a commit.
func (j *job) afterCommit(ctx context.Context, hooks git.Hooks, tip git.Tip) {
	if !hooks.Has(git.PostCommit) {
		return
	}
	j.progress.Stage("running the post-commit hook")
	err := j.inRoom(ctx, hooks, tip, tip.Commit, func(hooks git.Hooks) error { return hooks.Run(ctx, git.PostCommit) })
	if err != nil {
		j.Log.Warn("the post-commit hook failed", zap.Error(err))
	}
}

// inRoom runs work with the hooks in a worktree that has a tree staged on top of tip.
func (j *job) inRoom(ctx context.Context, hooks git.Hooks, tip git.Tip, tree string, work func(git.Hooks) error) (err error) {
	want := worktree.Contents{Base: tip.Commit, Head: tree, Disposable: true, WithIgnored: true, Beside: j.beside}
	// A worktree needs some commit, even before the branch has its first.
	if tip.Commit == "" {
		if want.Base, err = j.space.Git().Note(ctx, tree, "", "The first commit"); err != nil {
			return err
		}
	}
	return j.space.Visit(ctx, worktree.Hooks, want, func(room *workspace.Worktree) error {
		repo, err := room.Repo()
		if err != nil {
			return err
		}
		return work(hooks.In(repo, tip, room))
	})
}
