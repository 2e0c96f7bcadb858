package checkout

import (
	"cmp"
	"context"
	"path"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// UncommittedIn returns what differs from HEAD in a submodule, which is in a folder of the checkout.
func (c *Checkout) UncommittedIn(ctx context.Context, sub git.Repo, folder string) (all []review.Beside, skipped map[string]git.Skip, err error) {
	status, err := sub.Status(ctx)
	if err != nil {
		return nil, nil, err
	}
	skipped = map[string]git.Skip{}
	var paths []string
	for _, changed := range status {
		if _, skip := git.Inspect(sub.Root, changed.Path); skip.Reason != "" {
			skipped[path.Join(folder, changed.Path)] = skip
		} else {
			paths = append(paths, changed.Path)
		}
	}
	committed, err := sub.Committed(ctx, paths)
	committed = c.AsSeen(committed)
	for i := 0; i < len(paths) && err == nil; i++ {
		change := review.Beside{Path: path.Join(folder, paths[i]), Outside: ext.OutsideNested, Before: committed[paths[i]]}
		if change.After, err = c.Read(change.Path); change.After != change.Before {
			all = append(all, change)
		}
	}
	return all, skipped, err
}

// UncommittedInSubmodules does that for all of the checkout's submodules, and for theirs.
func (c *Checkout) UncommittedInSubmodules(ctx context.Context) (all []review.Beside, err error) {
	var visit func(repo git.Repo, prefix string) error
	visit = func(repo git.Repo, prefix string) error {
		submodules, err := repo.Submodules(ctx)
		for _, folder := range submodules.Paths() {
			if sub, there := repo.Nested(ctx, folder); there && err == nil {
				changes, _, failed := c.UncommittedIn(ctx, sub, prefix+folder)
				all = append(all, changes...)
				err = cmp.Or(failed, visit(sub, prefix+folder+"/"))
			}
		}
		return err
	}
	err = visit(c.Repo(ctx), "")
	return all, err
}
