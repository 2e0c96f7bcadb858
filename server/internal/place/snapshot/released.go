package snapshot

import (
	"context"
	"slices"
	"strings"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// IsReleased reports whether the moment is one of schema version 1: a commit in the repository, which has neither
// ignored files nor nested repositories.
func (m Moment) IsReleased() bool { return len(m.ID) > len(store.BlobKey("")) }

// topOf returns the top folder of a moment.
func (s *Store) topOf(ctx context.Context, c *checkout.Checkout, m Moment) (*entry, error) {
	top := &entry{record: record{Kind: folder, Key: m.ID}}
	if !m.IsReleased() {
		return top, nil
	}
	repo := c.Repo(ctx)
	files, err := repo.Listing(ctx, m.ID)
	if err != nil {
		return nil, err
	}
	top.children = foldersOf(files)
	return top, s.loans.Take(ctx, repo, repo.Place)
}

var kinds = map[review.Mode]kind{review.Regular: regular, review.Executable: executable, review.Link: link}

// foldersOf arranges files, by their paths from a folder, as that folder's children.
func foldersOf(files git.Entries) []entry {
	children, inner := []entry{}, map[string]git.Entries{}
	for path, file := range files {
		name, rest, deeper := strings.Cut(path, "/")
		if !deeper {
			children = append(children, entry{record: record{Name: name, Kind: kinds[file.Mode], Key: file.ID, Borrowed: true}})
			continue
		}
		if inner[name] == nil {
			inner[name] = git.Entries{}
		}
		inner[name][rest] = file
	}
	for name, files := range inner {
		children = append(children, entry{record{Name: name, Kind: folder}, foldersOf(files)})
	}
	slices.SortFunc(children, byName)
	return children
}
