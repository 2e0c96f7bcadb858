package change

import (
	"context"
	"errors"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// unstageRejected returns what takes rejected lines that had been staged out of the index.
func (c *change) unstageRejected(ctx context.Context, p *journal.Plan) ([]journal.Move, error) {
	paths := c.withRejections()
	staged, err1 := p.Staged(ctx, paths)
	committed, err2 := c.at.Repo(ctx).ReadTree(ctx, c.Head, paths)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return staged[path] == committed[path] })
	return c.withoutRejected(ctx, paths, staged)
}

// RejectedInHead names the files whose rejected lines HEAD has.
func (claim *Claim) RejectedInHead(ctx context.Context) []string {
	paths, repo := claim.c.withRejections(), claim.Checkout.Repo(ctx)
	committed, err := repo.ReadTree(ctx, "HEAD", paths)
	if err != nil {
		return nil // there is no commit yet
	}
	moves, _ := claim.c.withoutRejected(ctx, paths, committed)
	return journal.Paths(moves)
}

// withRejections lists the files that have rejected lines, where git could have those.
func (c *change) withRejections() []string {
	return slices.DeleteFunc(c.ownPaths(), func(path string) bool {
		return c.at.Git.Private || c.files[path].Proposed() == c.files[path].Current()
	})
}

// withoutRejected takes the rejected lines out of stored versions of files.
func (c *change) withoutRejected(ctx context.Context, paths []string, stored git.Files) (moves []journal.Move, err error) {
	proposed, current := git.Files{}, git.Files{}
	for _, path := range paths {
		proposed[path], current[path] = c.files[path].Proposed(), c.files[path].Current()
	}
	proposed, err1 := c.at.Repo(ctx).Clean(ctx, c.Head, proposed)
	current, err2 := c.at.Repo(ctx).Clean(ctx, c.Head, current)
	for _, path := range paths {
		if without, _ := review.Merge(proposed[path], stored[path], current[path]); without != stored[path] {
			moves = append(moves, journal.Move{Path: path, Before: stored[path], After: without})
		}
	}
	return moves, errors.Join(err1, err2)
}

func (c *change) allRejected() bool {
	marks := marksOf(c.shown())
	return len(marks) > 0 && !slices.ContainsFunc(marks, func(m review.Mark) bool { return m.Verdict != ext.VerdictRejected })
}
