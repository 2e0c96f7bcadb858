package landing

import (
	"context"
	"errors"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// finishOffer finishes the review of work that was done in a worktree.
func (j *job) finishOffer(ctx context.Context, claim *change.Claim) (done ext.Finished, err error) {
	t := claim.Tasks[0]
	origin, err := j.Checkouts.At(ctx, j.space.Root)
	if err != nil {
		return done, err
	}
	kept := j.plan(origin, ext.UndoLanding, "Keep "+t.ID+": "+t.Title())
	if !claim.Live() {
		return j.keep(ctx, claim, kept, "Nothing is left to commit.", nothing)
	}
	base, result, err := claim.Offer(ctx)
	if err != nil {
		return done, err
	}
	release, err := j.holdDestination(ctx, t)
	if err != nil {
		return done, err
	}
	defer release()
	rest := &delivery{job: j, claim: claim}
	if j.request.NoCommit {
		done, err = j.keep(ctx, claim, kept, keptText, rest.after(kept, func() error {
			return uncommitted(kept.FollowInFiles(ctx, base, result))
		}))
	} else if done, err = j.land(ctx, destinationOf(t), base, result, rest.close); done.Outcome == ext.FinishKept {
		done, err = j.keep(ctx, claim, kept, done.Text, rest.after(kept, nothing))
	}
	if done.Undo != "" {
		done.Text += rest.said
	}
	return done, err
}

// destinationOf is the branch that a task lands on.
func destinationOf(t *task.Task) git.Tip { return git.Tip{Ref: t.Origin.Ref} }

// holdDestination waits for a task's branch. What the task builds on cannot be undone from then on.
func (j *job) holdDestination(ctx context.Context, t *task.Task) (release func(), err error) {
	if release, err = j.Journal.HoldBranch(ctx, destinationOf(t).Ref, j.progress); err != nil {
		return nil, err
	}
	tasks := j.Board.Now()
	if err := tasks.ComesFirst(tasks.Task(t.ID)); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// taker takes the step of a landing, once fill has completed its plan.
type taker func(ctx context.Context, p *journal.Plan, landed change.Landed, fill func() error) error

// land merges what differs between base and result with a branch, off to the side. It then moves the branch, and the
// index and files of the checkout that is on it, together or not at all. The caller holds the branch.
func (j *job) land(ctx context.Context, tip git.Tip, base, result string, take taker) (done ext.Finished, err error) {
	at, _, err := j.Checkouts.Holder(ctx, tip.Ref)
	if err != nil {
		return done, err
	}
	offer, err := merge(ctx, at.Repo(ctx), tip, base, result)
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
		p := j.plan(at, ext.UndoLanding, "Land "+made.title())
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

func merge(ctx context.Context, repo git.Repo, tip git.Tip, base, result string) (offer change.Proposal, err error) {
	if tip.Commit, err = repo.Resolve(ctx, tip.Ref); err != nil {
		return offer, err
	}
	if tip.Commit == "" {
		return offer, ext.Errorf(ext.NotFound, "there is no branch %s to land on; make it again with `git branch %[1]s`, "+
			"or finish with --no-commit to get the work in your files", tip.Branch())
	}
	work, err := repo.Diff(ctx, base, result)
	if err != nil {
		return offer, err
	}
	before, err1 := repo.Read(ctx, work.Old)
	after, err2 := repo.Read(ctx, work.New)
	committed, err3 := repo.ReadTree(ctx, tip.Commit, work.Paths())
	if err := errors.Join(err1, err2, err3); err != nil {
		return offer, err
	}
	var moves []journal.Move
	for _, path := range work.Paths() {
		moves = append(moves, journal.Move{Path: path, Before: before[path], After: after[path]})
	}
	merged, overlaps := journal.Carry(moves, committed)
	if len(overlaps) > 0 {
		return offer, &change.Overlap{Paths: overlaps}
	}
	edits := git.Files{}
	for _, move := range merged {
		edits[move.Path] = move.After
	}
	return change.Propose(ctx, repo, tip, edits)
}
