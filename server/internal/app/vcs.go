package app

import (
	"context"
	"errors"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

func (a *App) routeVCS() {
	inRepository(a, ext.VcsStatus, func(ctx context.Context, repo git.Repo, _ ext.None) (ext.CheckoutStatus, error) {
		tip, err1 := repo.Head(ctx)
		files, err2 := repo.Status(ctx)
		loaded, err3 := a.settings(ctx)
		status := ext.CheckoutStatus{Branch: tip.Branch(), Head: tip.Commit, CommitMode: loaded.Commit.Mode, Files: files}
		return status, errors.Join(err1, err2, err3)
	})
	inRepository(a, ext.VcsDiff, func(ctx context.Context, repo git.Repo, query ext.DiffQuery) (diff ext.DiffText, err error) {
		all, err := repo.Uncommitted(ctx)
		if err == nil {
			diff.Patch, err = repo.Patch(ctx, all.Head, all.Tree, query.Paths...)
		}
		return diff, err
	})
	ext.Handle(a.router, ext.VcsCommit, a.tasks.CommitOwn)
}

// inRepository handles a method that reads the caller's checkout.
func inRepository[P, R any](a *App, method ext.Method[P, R], handle func(context.Context, git.Repo, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (result R, err error) {
		repo, err := a.repository(ctx, "this")
		if err != nil {
			return result, err
		}
		return handle(ctx, repo, params)
	})
}

// repository is the caller's checkout, which something needs to be in a repository.
func (a *App) repository(ctx context.Context, something string) (git.Repo, error) {
	at, err := a.changes.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err != nil {
		return git.Repo{}, err
	}
	return at.Repo(ctx), at.NeedRepository(something)
}
