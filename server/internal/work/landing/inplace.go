package landing

import (
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/work/change"
)

// finishInPlace finishes a review whose lines are in the user's files already.
func (j *job) finishInPlace(ctx context.Context, claims change.Claims) (done ext.Finished, err error) {
	claim := claims.Last()
	at := claim.Checkout
	if err := j.isAlone(claim); err != nil {
		return done, err
	}
	if j.request.NoCommit {
		return j.keep(ctx, claims, j.plan(at, ext.UndoFinish, "Finish "+claim.ID), keptText, nothing)
	}
	if err := at.NeedRepository("committing"); err != nil {
		return done, fmt.Errorf("%w, or keep the result with `lanehand review finish %s --no-commit`", err, claim.ID)
	}
	tip, err := at.Repo(ctx).Head(ctx)
	if err != nil {
		return done, err
	}
	if err := j.isMeantFor(tip, claim); err != nil {
		return done, err
	}
	release, err := j.Journal.HoldBranch(ctx, tip.Ref, j.progress)
	if err != nil {
		return done, err
	}
	defer release()
	offer, rests, err := claim.Propose(ctx)
	switch {
	case err != nil:
		return done, err
	case offer.Tip.Ref != tip.Ref:
		return done, ext.Errorf(ext.Conflict, "the branch in %s has been switched, so nothing was changed", at.Root)
	case len(rests) > 0 && !j.request.WithMine:
		return j.restsOnYours(rests), nil
	case len(offer.Paths) == 0:
		done, err = j.keep(ctx, claims, j.plan(at, ext.UndoFinish, "Finish "+claim.ID), "Nothing is left to commit.", nothing)
	default:
		done, err = j.commitInPlace(ctx, claim, offer)
	}
	if err != nil || len(done.Next) > 0 {
		return done, err
	}
	done.Text += sayBeside(j.beside)
	if j.space.Origin != "" && tip.Branch() != "" && done.Outcome == ext.FinishCommitted {
		done.Text += fmt.Sprintf("\nThat is on the branch %s. In your own checkout, `git merge %[1]s` brings it over.", tip.Branch())
	}
	if paths := claim.RejectedInHead(ctx); len(paths) > 0 {
		done.Text += fmt.Sprintf("\nHEAD still has rejected lines of %s, from commits that were pulled or rebased. "+
			"Their removal is in your files, uncommitted.", prompt.Listed(paths))
	}
	return done, nil
}

// commitInPlace gives the files only what hooks changed. As with `git commit FILE`, a staged version of the same
// lines gives way.
func (j *job) commitInPlace(ctx context.Context, claim *change.Claim, offer change.Proposal) (ext.Finished, error) {
	var restaged []string
	done, err := j.commit(ctx, claim.Checkout, offer, func(made commit) (string, error) {
		p := j.plan(claim.Checkout, ext.UndoFinish, "Commit "+made.title())
		err := change.Claims{claim}.Close(ctx, p, made.landed(), func() (err error) {
			if err := p.MoveHead(ctx, offer.Tip, made.id); err != nil {
				return err
			}
			if restaged, err = p.FollowInIndex(ctx); err != nil {
				return err
			}
			_, err = p.FollowInFiles(ctx, offer.Tree, made.tree)
			return err
		})
		return p.ID, err
	})
	if len(restaged) > 0 {
		done.Text += fmt.Sprintf("\nOther versions of the same lines were staged in %s. "+
			"They were replaced, and undo brings them back.", prompt.Listed(restaged))
	}
	return done, err
}

// isAlone refuses to commit, unseen, a review that also holds the lines of a task that was given up or is unfinished.
func (j *job) isAlone(claim *change.Claim) error {
	if !j.request.Unreviewed || len(claim.Tasks) == 0 || !claim.Live() {
		return nil
	}
	for _, other := range j.Board.Now().Holding(claim.ID) {
		if !other.Is(ext.TaskReview, ext.TaskDone) && other.Run.Epoch == claim.Epoch && len(other.Result.Changed) > 0 {
			return ext.Errorf(ext.Conflict, "%s shares its session, and so its changes, with %s, which is %s; "+
				"choose the hunks with `lanehand review walk %[1]s`", j.request.ID, other.ID, other.State)
		}
	}
	return nil
}
