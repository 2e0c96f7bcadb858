package journal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Plan is a step that is yet to be taken. Its maker holds the checkout's lock, and calls Close.
type Plan struct {
	Step
	Checkout *checkout.Checkout
	// Writes are to the files, and Staging to the index, with contents as git stores them.
	Writes, Staging []Move
	// Blobs are those that Then needs, by key.
	Blobs store.Blobs
	// Hooked has the user's hooks see the branch move, as they would in a `git commit`.
	Hooked bool
	// Progress may be nil.
	Progress *Progress
	// Concluded is set once tasks and reviews have changed in the store, which they may have despite an error.
	Concluded bool
	index     *git.IndexLock
}

// Close lets git have the index again.
func (p *Plan) Close() {
	if p.index != nil {
		p.index.Unlock()
		p.index = nil
	}
}

// LockIndex takes git's own lock until Close. Otherwise a plain `git commit` could come between the branch and the
// index, and would record the step's files as deleted.
func (p *Plan) LockIndex(ctx context.Context) (err error) {
	if p.index == nil {
		p.index, err = p.Checkout.Repo(ctx).LockIndex()
	}
	if err != nil {
		return ext.Errorf(ext.Conflict, "nothing was changed: %v", err)
	}
	return nil
}

// Staged reads paths from the index, which stays as it is from then on.
func (p *Plan) Staged(ctx context.Context, paths []string) (git.Files, error) {
	if len(paths) == 0 {
		return git.Files{}, nil
	}
	if err := p.LockIndex(ctx); err != nil {
		return nil, err
	}
	repo := p.Checkout.Repo(ctx)
	entries, err := repo.IndexEntries(ctx, paths)
	if err != nil {
		return nil, err
	}
	return repo.Read(ctx, entries)
}

// MoveHead has the plan move the branch that the checkout is on, if that is still at tip.
func (p *Plan) MoveHead(ctx context.Context, tip git.Tip, to string) error {
	p.Ref = &RefMove{tip.Ref, tip.Commit, to}
	if err := p.LockIndex(ctx); err != nil {
		return err
	}
	repo := p.Checkout.Repo(ctx)
	head, err := repo.Head(ctx)
	if err == nil && head != tip {
		return switched(p.Checkout)
	}
	return cmp.Or(err, repo.AtRest(ctx))
}

// MoveAside has the plan move a branch that no checkout is on. The lock keeps git from switching to it meanwhile.
func (p *Plan) MoveAside(ctx context.Context, checkouts *checkout.Set, tip git.Tip, to string) error {
	p.Ref = &RefMove{tip.Ref, tip.Commit, to}
	if err := p.LockIndex(ctx); err != nil {
		return err
	}
	holder, held, err := checkouts.Holder(ctx, tip.Ref)
	if held {
		return ext.Errorf(ext.Conflict, "%s has been checked out since, in %s, so nothing was changed", tip.Branch(), holder.Root)
	}
	return err
}

func switched(c *checkout.Checkout) error {
	return ext.Errorf(ext.Conflict, "the branch in %s has moved or been switched, so nothing was changed", c.Root)
}

// FollowInIndex has the index follow the branch, so that what was staged stays staged. Where staged lines overlap the
// commit's, the commit's are taken, and the paths are returned.
func (p *Plan) FollowInIndex(ctx context.Context) (overlaps []string, err error) {
	repo := p.Checkout.Repo(ctx)
	difference, err := repo.Diff(ctx, p.Ref.From, p.Ref.To)
	if err != nil {
		return nil, err
	}
	old, err1 := repo.Read(ctx, difference.Old)
	committed, err2 := repo.Read(ctx, difference.New)
	staged, err3 := p.Staged(ctx, difference.Paths())
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	moves := map[string]Move{}
	for _, move := range p.Staging {
		moves[move.Path] = move
	}
	for _, path := range difference.Paths() {
		move, planned := moves[path]
		if !planned {
			move = Move{path, staged[path], staged[path]}
		}
		merged, clean := review.Merge(old[path], committed[path], move.After)
		if !clean {
			overlaps = append(overlaps, path)
		}
		moves[path] = Move{path, move.Before, merged}
	}
	p.Staging = slices.DeleteFunc(slices.Collect(maps.Values(moves)), func(move Move) bool { return move.Before == move.After })
	return overlaps, nil
}

// FollowInFiles has the plan carry the difference between two trees over to the files. It leaves alone, and returns,
// those where that overlaps what is on disk, which includes a new file whose place an untracked or ignored one has.
func (p *Plan) FollowInFiles(ctx context.Context, from, to string) (overlaps []string, err error) {
	c, repo := p.Checkout, p.Checkout.Repo(ctx)
	difference, err := repo.Diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(difference.Paths(), difference.IsSubmodule)
	now, err1 := c.ReadAll(paths)
	before, err2 := c.Forms(ctx, difference.Old)
	after, err3 := c.Forms(ctx, difference.New)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	var moves []Move
	for _, path := range paths {
		form := before.Nearest(path, now[path])
		moves = append(moves, Move{path, before[form][path], after[form][path]})
	}
	p.Writes, overlaps = Carry(moves, now)
	if p.Ref == nil {
		return overlaps, nil
	}
	// What a sparse checkout leaves out is not deleted, and changes only in the index.
	hidden, err := repo.Hidden(ctx, overlaps)
	return slices.DeleteFunc(overlaps, func(path string) bool {
		return now[path].Mode == review.Absent && slices.Contains(hidden[git.SkipWorktree], path)
	}), err
}
