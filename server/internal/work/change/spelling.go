package change

import (
	"context"
	"errors"
	"maps"
	"slices"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/realpath"
)

// spellings are a review's files that HEAD has in another letter case, on a disk that ignores it.
// A commit must never hold both names.
type spellings struct {
	// inHead gives each of them HEAD's name. staged has those whose new name the user has given to git.
	inHead map[string]string
	staged git.Entries
}

// respelt finds them, and adds what HEAD has for each to committed, under the review's name.
func (c *change) respelt(ctx context.Context, head string, committed git.Files) (found spellings, err error) {
	added := slices.DeleteFunc(c.ownPaths(), func(path string) bool { return committed[path].Mode != review.Absent })
	if head == "" || !realpath.IgnoresCase(c.at.Root, added) {
		return found, nil
	}
	repo := c.at.Repo(ctx)
	all, err := repo.Listing(ctx, head)
	// A rename that the review itself holds needs no help.
	others := slices.DeleteFunc(all.Paths(), func(path string) bool { return c.files[path] != nil })
	if found.inHead = git.Respelt(others, added); len(found.inHead) == 0 {
		return found, err
	}
	files, err1 := repo.ReadTree(ctx, head, slices.Collect(maps.Values(found.inHead)))
	staged, err2 := repo.Tracked(ctx, func(path string, _ git.Entry) bool { return found.inHead[path] != "" })
	for path, name := range found.inHead {
		committed[path] = files[name]
	}
	found.staged = staged
	return found, errors.Join(err1, err2)
}

// apply has edits keep HEAD's names, as `git commit` would. A rename that the user has staged goes with its file's
// edit, which then rests on it and is returned.
func (s spellings) apply(edits git.Files) (rests []string) {
	for path, name := range s.inHead {
		content, edited := edits[path]
		_, staged := s.staged[path]
		switch {
		case edited && staged:
			edits[name] = review.Content{}
			rests = append(rests, path)
		case edited:
			edits[name] = content
			delete(edits, path)
		}
	}
	return rests
}
