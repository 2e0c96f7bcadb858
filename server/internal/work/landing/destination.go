package landing

import (
	"cmp"
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// destinationOf is the branch that a task lands on.
func destinationOf(t *task.Task) git.Tip { return git.Tip{Ref: t.Origin.Ref} }

// holdDestination waits for the branch of tasks that land together. What they build on cannot be undone from then on.
func (j *job) holdDestination(ctx context.Context, together ...*task.Task) (release func(), err error) {
	first := together[0]
	for _, t := range together {
		if t.Origin.Ref != first.Origin.Ref {
			return nil, ext.Errorf(ext.Conflict, "%s is meant for %s and %s for %s, so they cannot be one commit; name one branch with --onto",
				first.ID, first.Origin.Branch(), t.ID, t.Origin.Branch())
		}
	}
	if release, err = j.Journal.HoldBranch(ctx, first.Origin.Ref, j.progress); err != nil {
		return nil, err
	}
	if err := j.Board.Now().ComesFirst(task.IDs(together)...); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// otherBranch stops a commit that would go where the user may not expect it. offered are the branches that it can go on.
type otherBranch struct {
	text    string
	offered []string
}

func (o *otherBranch) Error() string { return o.text }

// isExpected refuses to commit tasks on a branch that the user has neither chosen nor checked out.
func (j *job) isExpected(ctx context.Context, together ...*task.Task) error {
	for _, t := range together {
		if j.request.NoCommit || j.Board.Now().Chosen(t) != "" {
			continue
		}
		at, err := j.Checkouts.At(ctx, j.space.Root)
		if err != nil {
			return err
		}
		head, err := at.Repo(ctx).Head(ctx)
		if err != nil || head.Ref == t.Origin.Ref {
			return err
		}
		// A rebase of that very branch, or its absence, is the better reason to give.
		if _, _, err := j.Checkouts.Holder(ctx, t.Origin.Ref); err != nil {
			return err
		}
		meant := t.Origin.Branch()
		stop := &otherBranch{offered: []string{meant}}
		stop.text = fmt.Sprintf("%s was queued from %s, and you are now on %s. Nothing was committed.", t.ID, meant, nameOf(head))
		if tip, _ := at.Repo(ctx).Resolve(ctx, t.Origin.Ref); tip == "" {
			stop.text = fmt.Sprintf("%s was queued from %s, which is gone. You are now on %s. Nothing was committed.", t.ID, meant, nameOf(head))
			stop.offered = nil
		}
		if head.Branch() != "" {
			stop.offered = append(stop.offered, head.Branch())
		}
		return stop
	}
	return nil
}

// isMeantFor refuses to commit lines that are in a checkout on any branch but the one that it is on.
func (j *job) isMeantFor(head git.Tip, claim *change.Claim) error {
	meant := j.request.Onto
	for _, t := range claim.Tasks {
		meant = cmp.Or(meant, j.Board.Now().Chosen(t))
	}
	if meant == "" || meant == head.Branch() {
		return nil
	}
	stop := &otherBranch{text: fmt.Sprintf("%s is meant for %s, but its changes are in a checkout that is on %s. "+
		"`git switch %[2]s` takes them along. Nothing was committed.", j.request.ID, meant, nameOf(head))}
	if head.Branch() != "" {
		stop.offered = []string{head.Branch()}
	}
	return stop
}

func nameOf(tip git.Tip) string { return cmp.Or(tip.Branch(), "a detached HEAD") }
