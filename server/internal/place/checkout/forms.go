package checkout

import (
	"context"
	"errors"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// Forms holds files as git checks them out, and as it stores them. Under line-end rules a working file may be in either
// form and count as unchanged, and we must leave it in the one that it has.
type Forms [2]git.Files

// Forms reads stored files in both forms.
func (c *Checkout) Forms(ctx context.Context, entries git.Entries) (Forms, error) {
	checkedOut, err := c.Repo(ctx).Smudge(ctx, entries)
	stored, failed := c.Repo(ctx).Read(ctx, entries)
	return Forms{c.AsSeen(checkedOut), c.AsSeen(stored)}, errors.Join(err, failed)
}

// Nearest returns the index of the form that a working file is in.
func (f Forms) Nearest(path string, working review.Content) int {
	if f[0][path] != f[1][path] && f[0][path].IsText() && review.Distance(f[1][path], working) < review.Distance(f[0][path], working) {
		return 1
	}
	return 0
}

// Like returns a file in the form that its working file is in.
func (f Forms) Like(path string, working review.Content) review.Content {
	return f[f.Nearest(path, working)][path]
}

// AsSeen gives stored files the modes that they would have on this disk.
func (c *Checkout) AsSeen(files git.Files) git.Files {
	for path, content := range files {
		if content.Mode == review.Executable && !c.Modes {
			files[path] = review.Content{Mode: review.Regular, Data: content.Data}
		}
	}
	return files
}
