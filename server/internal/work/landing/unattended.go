package landing

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/change"
)

// Nobody has reviewed what these commit, so hooks run under the agent's policy.

// CommitSession commits what a session has changed so far in the user's checkout. message may be "".
func (l *Lander) CommitSession(ctx context.Context, s *session.Session, message string) (ext.Finished, error) {
	claim, err := l.Changes.ClaimUnattended(ctx, s)
	if err != nil {
		return ext.Finished{}, err
	}
	defer claim.Release()
	j := l.unattended(s, s.ID(), message)
	defer j.progress.End()
	return j.finish(ctx, change.Claims{claim}, workspace.Agent(s.Mode()))
}

// CommitSoFar lands what a running task's agent has done in its worktree. The task's run cannot end meanwhile.
func (l *Lander) CommitSoFar(ctx context.Context, s *session.Session, t *task.Task, work worktree.Sealed, message string) (done ext.Finished, err error) {
	j := l.unattended(s, t.ID, message)
	defer j.progress.End()
	if j.space, err = l.Spaces.OfTask(t, ext.CallerOf(ctx).Env, workspace.Agent(s.Mode())); err != nil {
		return done, err
	}
	if err := j.isExpected(ctx, t); err != nil {
		return done, err
	}
	release, err := j.holdDestination(ctx, t)
	if err != nil {
		return done, err
	}
	defer release()
	take := func(ctx context.Context, p *journal.Plan, landed change.Landed, fill func() error) error {
		shift := task.Shift{Task: t.ID, From: t.Standing(), To: t.Standing()}
		shift.To.Base, shift.To.Head, shift.To.Commit = work.Head, work.Head, landed.Commit
		shift.To.Branch, shift.To.Account = landed.Branch, nil
		p.Tasks = []task.Shift{shift}
		return l.Changes.Take(ctx, p, fill)
	}
	return j.land(ctx, destinationOf(t), []piece{{t.ID, work.Base, work.Head}}, take)
}

func (l *Lander) unattended(s *session.Session, id, message string) *job {
	request := ext.Finish{ID: id, Message: review.Committable(message), Unreviewed: true}
	return &job{Lander: l, request: request, author: id, session: s, progress: journal.NewProgress(l.Events, "Committing "+id)}
}
