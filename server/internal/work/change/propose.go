package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
)

// Proposal is a tree that is to be committed on top of a tip.
type Proposal struct {
	Tip  git.Tip
	Tree string
	// Paths are those that differ. If there are none, there is no Tree.
	Paths []string
}

// Overlap reports files in which the work and something else changed the same lines.
type Overlap struct {
	Paths []string
	// Uncommitted is true for the user's own edits, and false for commits on the branch.
	Uncommitted bool
	// Task is the one whose work it is, among several that land together.
	Task string
}

func (o *Overlap) Error() string {
	if o.Uncommitted {
		return fmt.Sprintf("nothing was changed: the work overlaps your uncommitted edits to %s; "+
			"commit them or take them back, and try again", prompt.Listed(o.Paths))
	}
	return fmt.Sprintf("nothing was changed: the work conflicts with newer commits in %s", prompt.Listed(o.Paths))
}

// Propose is propose for a claimed review in the user's checkout.
func (claim *Claim) Propose(ctx context.Context) (Proposal, []string, error) {
	return claim.c.propose(ctx)
}

// propose builds the tree that HEAD becomes with the change's hunks and no other edit. Where hunks cannot be had
// without uncommitted lines of others, the tree holds those too, and their paths are returned.
func (c *change) propose(ctx context.Context) (offer Proposal, rests []string, err error) {
	repo := c.at.Repo(ctx)
	tip, err := repo.Head(ctx)
	if err != nil {
		return offer, nil, err
	}
	if err := repo.AtRest(ctx); err != nil {
		return offer, nil, err
	}
	committed, err := repo.ReadTree(ctx, tip.Commit, c.ownPaths())
	if err != nil {
		return offer, nil, err
	}
	respelt, err := c.respelt(ctx, tip.Commit, committed)
	if err != nil {
		return offer, nil, err
	}
	parents, doubtful, err := c.beforeOwnCommits(ctx, tip.Commit, committed)
	if err != nil {
		return offer, nil, err
	}
	bases, results := git.Files{}, git.Files{}
	for _, path := range c.ownPaths() {
		f := c.files[path]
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
	for _, path := range c.ownPaths() {
		merged, clean := review.Merge(bases[path], results[path], parents[path])
		if results[path] == committed[path] || merged == committed[path] {
			continue
		}
		// The other name of a file that was never committed is all the user's lines.
		source := c.renamedFrom(c.files[path])
		movedIn := source != nil && parents[string(source.Path)].Mode == review.Absent
		edits[path] = merged
		if !clean || doubtful[path] || movedIn || c.files[path].HoldsOthersLines() {
			rests = append(rests, path)
		}
	}
	rests = append(rests, respelt.apply(edits)...)
	offer, err = Propose(ctx, repo, tip, edits)
	return offer, slices.Compact(slices.Sorted(slices.Values(rests))), err
}

// beforeOwnCommits returns HEAD's files without the review's lines that were committed during its turns, so that verdicts
// apply to those too. The user's lines in those commits stay. A file is doubtful where the two cannot be told apart.
func (c *change) beforeOwnCommits(ctx context.Context, head string, committed git.Files) (parents git.Files, doubtful map[string]bool, err error) {
	repo, byRange := c.at.Repo(ctx), map[reviews.Commits]git.Files{}
	for path, f := range c.files {
		if f.Own == nil || f.Outside != "" {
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

// Propose builds the tree that a tip becomes with edits.
func Propose(ctx context.Context, repo git.Repo, tip git.Tip, edits git.Files) (Proposal, error) {
	offer := Proposal{Tip: tip, Paths: slices.Sorted(maps.Keys(edits))}
	if len(edits) == 0 {
		return offer, nil
	}
	entries, err := repo.Write(ctx, edits)
	if err != nil {
		return offer, err
	}
	if offer.Tree, err = repo.EditTree(ctx, tip.Commit, entries); err != nil {
		return offer, err
	}
	// Git makes room for a file by dropping a folder of its name, and the other way round.
	difference, err := repo.Diff(ctx, tip.Commit, offer.Tree)
	dropped := slices.DeleteFunc(difference.Paths(), func(path string) bool {
		_, meant := edits[path]
		return meant
	})
	if len(dropped) > 0 {
		return offer, &Overlap{Paths: dropped}
	}
	return offer, err
}
