package checkout

import (
	"context"
	"errors"
	"maps"
	"slices"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// propose builds the tree that HEAD becomes with the change's hunks and no other edit. Where hunks cannot be had
// without uncommitted lines of others, the tree holds those too, and their paths are returned.
func (c *change) propose(ctx context.Context) (offer proposal, rests []string, err error) {
	repo := c.site.repo(ctx)
	tip, err := repo.Head(ctx)
	if err != nil {
		return offer, nil, err
	}
	if err := atRest(repo); err != nil {
		return offer, nil, err
	}
	committed, err := repo.ReadTree(ctx, tip.Commit, c.paths())
	if err != nil {
		return offer, nil, err
	}
	parents, doubtful, err := c.beforeOwnCommits(ctx, tip.Commit, committed)
	if err != nil {
		return offer, nil, err
	}
	bases, results := git.Files{}, git.Files{}
	for path, f := range c.files {
		bases[path], results[path] = f.Base(), f.Current()
		if own, created := f.Created(); created && parents[path].Mode == review.Absent {
			bases[path], results[path] = review.Content{}, own
		}
	}
	// Merging in git's own form keeps line-end rules and filters from looking like edits.
	bases, err = repo.Clean(ctx, tip.Commit, bases)
	results, failed := repo.Clean(ctx, tip.Commit, results)
	if err := errors.Join(err, failed); err != nil {
		return offer, nil, err
	}
	edits := git.Files{}
	for _, path := range c.paths() {
		merged, clean := review.Merge(bases[path], results[path], parents[path])
		if results[path] == committed[path] || merged == committed[path] {
			continue
		}
		// The other name of a file that was never committed is all the user's lines.
		source := c.renamedFrom(c.files[path])
		movedIn := source != nil && parents[string(source.Path)].Mode == review.Absent
		if edits[path] = merged; !clean || doubtful[path] || movedIn || c.files[path].HoldsOthersLines() {
			rests = append(rests, path)
		}
	}
	offer, err = newProposal(ctx, c.site, tip, edits)
	return offer, rests, err
}

// beforeOwnCommits returns HEAD's files without the review's lines that were committed during its turns, so that verdicts
// apply to those too. The user's lines in those commits stay. A file is doubtful where the two cannot be told apart.
func (c *change) beforeOwnCommits(ctx context.Context, head string, committed git.Files) (parents git.Files, doubtful map[string]bool, err error) {
	repo, byRange := c.site.repo(ctx), map[commitRange]git.Files{}
	for path, f := range c.files {
		if f.Own == nil {
			continue
		}
		if byRange[*f.Own] == nil {
			byRange[*f.Own] = git.Files{}
		}
		byRange[*f.Own][path] = f.Base()
		if _, created := f.Created(); created {
			byRange[*f.Own][path] = review.Content{}
		}
	}
	parents, doubtful = maps.Clone(committed), map[string]bool{}
	for own, bases := range byRange {
		paths := slices.Collect(maps.Keys(bases))
		bases, err1 := repo.Clean(ctx, head, bases)
		from, err2 := repo.ReadTree(ctx, own.From, paths)
		to, err3 := repo.ReadTree(ctx, own.To, paths)
		if err := errors.Join(err1, err2, err3); err != nil {
			return nil, nil, err
		}
		for _, path := range paths {
			users, sure := review.Reached(from[path], bases[path], to[path])
			if without, clean := review.Merge(to[path], users, committed[path]); clean {
				parents[path], doubtful[path] = without, !sure
			}
		}
	}
	return parents, doubtful, nil
}

func newProposal(ctx context.Context, s *site, tip git.Tip, edits git.Files) (proposal, error) {
	offer := proposal{site: s, tip: tip, paths: slices.Sorted(maps.Keys(edits))}
	if len(edits) == 0 {
		return offer, nil
	}
	entries, err := s.repo(ctx).Write(ctx, edits)
	if err != nil {
		return offer, err
	}
	if offer.tree, err = s.repo(ctx).EditTree(ctx, tip.Commit, entries); err != nil {
		return offer, err
	}
	// Git makes room for a file by dropping a folder of its name, and the other way round.
	difference, err := s.repo(ctx).Diff(ctx, tip.Commit, offer.tree)
	dropped := slices.DeleteFunc(difference.Paths(), func(path string) bool {
		_, meant := edits[path]
		return meant
	})
	if len(dropped) > 0 {
		return offer, &Overlap{Paths: dropped}
	}
	return offer, err
}
