package checkout

import (
	"context"
	"errors"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// forms holds files as git checks them out, and as it stores them. Under line-end rules a working file may be in either
// form and count as unchanged, and we must leave it in the one that it has.
type forms [2]git.Files

func (s *site) forms(ctx context.Context, entries git.Entries) (forms, error) {
	checkedOut, err := s.repo(ctx).Smudge(ctx, entries)
	stored, failed := s.repo(ctx).Read(ctx, entries)
	return forms{s.asSeen(checkedOut), s.asSeen(stored)}, errors.Join(err, failed)
}

// nearest returns the index of the form that a working file is in.
func (f forms) nearest(path string, working review.Content) int {
	if f[0][path] != f[1][path] && f[0][path].IsText() && review.Distance(f[1][path], working) < review.Distance(f[0][path], working) {
		return 1
	}
	return 0
}

// like returns a file in the form that its working file is in.
func (f forms) like(path string, working review.Content) review.Content {
	return f[f.nearest(path, working)][path]
}
