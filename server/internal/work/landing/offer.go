package landing

import (
	"context"
	"errors"
	"maps"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// finishOffer finishes the reviews of work that was done in worktrees.
func (j *job) finishOffer(ctx context.Context, claims change.Claims) (done ext.Finished, err error) {
	t := claims.Last().Tasks[0]
	origin, err := j.Checkouts.At(ctx, j.space.Root)
	if err != nil {
		return done, err
	}
	kept := j.plan(origin, ext.UndoLanding, "Keep "+t.ID+": "+t.Title())
	work, err := piecesOf(ctx, claims)
	if err != nil {
		return done, err
	}
	if len(work) == 0 {
		return j.keep(ctx, claims, kept, "Nothing is left to commit.", nothing)
	}
	var together []*task.Task
	for _, claim := range claims {
		together = append(together, claim.Tasks[0])
	}
	release, err := j.holdDestination(ctx, together...)
	if err != nil {
		return done, err
	}
	defer release()
	if err := j.isExpected(ctx, together...); err != nil {
		return done, err
	}
	rest := &delivery{job: j, claims: claims}
	if j.request.NoCommit {
		done, err = j.keep(ctx, claims, kept, keptText, rest.after(kept, func() error {
			return uncommitted(kept.FollowInFiles(ctx, work[0].base, work[0].result))
		}))
	} else if done, err = j.land(ctx, destinationOf(t), work, rest.close); done.Outcome == ext.FinishKept {
		done, err = j.keep(ctx, claims, kept, done.Text, rest.after(kept, nothing))
	}
	if done.Undo != "" {
		done.Text += rest.said
	}
	return done, err
}

// piece is a task's work: what differs between a commit and a tree.
type piece struct{ task, base, result string }

// piecesOf leaves out the tasks that have no line left.
func piecesOf(ctx context.Context, claims change.Claims) (work []piece, err error) {
	for _, claim := range claims {
		if !claim.Live() {
			continue
		}
		base, result, err := claim.Offer(ctx)
		if err != nil {
			return nil, err
		}
		work = append(work, piece{claim.Tasks[0].ID, base, result})
	}
	return work, nil
}

// taker takes the step of a landing, once fill has completed its plan.
type taker func(ctx context.Context, p *journal.Plan, landed change.Landed, fill func() error) error

// land merges work with a branch, off to the side. It then moves the branch, and the
// index and files of the checkout that is on it, together or not at all. The caller holds the branch.
func (j *job) land(ctx context.Context, tip git.Tip, work []piece, take taker) (done ext.Finished, err error) {
	at, _, err := j.Checkouts.Holder(ctx, tip.Ref)
	if err != nil {
		return done, err
	}
	offer, err := merge(ctx, at.Repo(ctx), tip, work)
	if err != nil {
		return done, err
	}
	if len(offer.Paths) == 0 {
		return ext.Finished{Outcome: ext.FinishKept, Text: "Nothing is left to commit."}, nil
	}
	return j.commit(ctx, at, offer, func(made commit) (string, error) {
		// The user may have switched while hooks and tests ran.
		at, held, err := j.Checkouts.Holder(ctx, tip.Ref)
		if err != nil {
			return "", err
		}
		p := j.plan(at, ext.UndoLanding, "Commit "+made.title())
		err = take(ctx, p, made.landed(), func() error {
			if !held {
				return p.MoveAside(ctx, j.Checkouts, offer.Tip, made.id)
			}
			if err := p.MoveHead(ctx, offer.Tip, made.id); err != nil {
				return err
			}
			j.progress.Stage("merging with your files")
			if err := uncommitted(p.FollowInFiles(ctx, offer.Tip.Commit, made.id)); err != nil {
				return err
			}
			return uncommitted(p.FollowInIndex(ctx))
		})
		return p.ID, err
	})
}

func uncommitted(overlaps []string, err error) error {
	if len(overlaps) > 0 {
		return &change.Overlap{Paths: overlaps, Uncommitted: true}
	}
	return err
}

// merge puts the pieces on a branch, one after another.
func merge(ctx context.Context, repo git.Repo, tip git.Tip, work []piece) (offer change.Proposal, err error) {
	if tip.Commit, err = repo.Resolve(ctx, tip.Ref); err != nil {
		return offer, err
	}
	if tip.Commit == "" {
		return offer, ext.Errorf(ext.NotFound, "there is no branch %s to commit on; make it again with `git branch %[1]s`, name another "+
			"with --onto, or finish with --no-commit to get the work in your files", tip.Branch())
	}
	edits := git.Files{}
	for _, p := range work {
		if err := p.mergeInto(ctx, repo, tip.Commit, edits); err != nil {
			return offer, err
		}
	}
	return change.Propose(ctx, repo, tip, edits)
}

// mergeInto adds the piece to the edits that are to be made to a commit.
func (p piece) mergeInto(ctx context.Context, repo git.Repo, commit string, edits git.Files) error {
	work, err := repo.Diff(ctx, p.base, p.result)
	if err != nil {
		return err
	}
	before, err1 := repo.Read(ctx, work.Old)
	after, err2 := repo.Read(ctx, work.New)
	now, err3 := repo.ReadTree(ctx, commit, work.Paths())
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	maps.Copy(now, edits)
	var moves []journal.Move
	for _, path := range work.Paths() {
		moves = append(moves, journal.Move{Path: path, Before: before[path], After: after[path]})
	}
	merged, overlaps := journal.Carry(moves, now)
	if len(overlaps) > 0 {
		return &change.Overlap{Paths: overlaps, Task: p.task}
	}
	for _, move := range merged {
		edits[move.Path] = move.After
	}
	return nil
}
