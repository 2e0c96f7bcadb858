package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/landing"
)

// Finish ends a round of a review, as landing does. A task that conflicts with its branch gets a question.
// The caller calls Settle, once for all the reviews that it finishes.
func (m *Manager) Finish(ctx context.Context, ref change.Ref, request ext.Finish, terms landing.Terms) (ext.Finished, error) {
	made, err := m.aimFinish(ctx, request, append(slices.Clone(terms.Together), ref))
	if err != nil {
		return ext.Finished{}, err
	}
	done, err := m.Lander.Finish(ctx, ref, request, terms)
	if made != "" && err == nil {
		done.Text = made + "\n" + done.Text
	}
	overlap, ok := errors.AsType[*change.Overlap](err)
	if !ok || overlap.Uncommitted || ref.Source != reviews.Offer {
		return done, err
	}
	id := cmp.Or(overlap.Task, ref.Task)
	why := m.stacker(ctx).conflictText(id, m.task(id).Origin.Ref, overlap.Paths)
	if m.Edit(ctx, "task/conflict", func(e *Edit) error { return e.conflict(id, nil, why) }) != nil {
		return done, err
	}
	return done, ext.Errorf(ext.Conflict, "nothing was changed: %s `lanehand questions` offers to send it back to its agent", why)
}

// aimFinish points the tasks that are about to be committed at the branch which the request names, or at theirs by its
// present name. Their reviews stay as the user has seen them: the landing merges and tests.
func (m *Manager) aimFinish(ctx context.Context, request ext.Finish, refs []change.Ref) (made string, err error) {
	meant := func(t *task.Task) bool {
		return t.State == ext.TaskReview && slices.ContainsFunc(refs, func(ref change.Ref) bool { return ref.Source == reviews.Offer && ref.Task == t.ID })
	}
	first := m.task(refs[0].Task)
	if first == nil || !meant(first) {
		return "", nil
	}
	m.FollowRename(ctx, first.Origin.Ref)
	if request.Onto == "" {
		return "", nil
	}
	made, takeBack, err := m.provide(ctx, request.Onto, meant)
	if err != nil {
		return "", err
	}
	err = m.Edit(ctx, "task/onto", func(e *Edit) (err error) {
		for i := 0; i < len(refs) && err == nil; i++ {
			_, err = e.Update(e.Task(refs[i].Task), ext.TaskChanges{Onto: &request.Onto})
		}
		return err
	})
	if err != nil {
		takeBack()
	}
	return made, err
}

// Settle sees to all that follows once tasks have been landed, reopened, sent back or dismissed: it starts what may
// start, puts closed tasks away, and restacks those that stand on them.
func (m *Manager) Settle(ctx context.Context, ids ...string) {
	if len(ids) == 0 {
		return
	}
	m.warn("cannot start the next tasks", m.Edit(ctx, "task/settle", func(e *Edit) error {
		for _, id := range ids {
			e.heed(e.Task(id))
		}
		return nil
	}))
	m.Restack(ctx, ids...)
	m.flagRivals(context.WithoutCancel(ctx), ids)
}

// landDue lands a task that has reached review in the commit mode after-task.
func (r *runner) landDue() (ending, error) {
	m, t := r.m, r.task()
	done, err := m.Finish(r.ctx, change.RefOf(t), ext.Finish{Unreviewed: true}, landing.Terms{Hooks: workspace.Agent(t.Mode())})
	return func(e *Edit) error {
		for _, closed := range e.Holding(t.Review()) {
			e.heed(closed)
		}
		return r.notLanded(cmp.Or(err, errors.New(done.Text)))(e)
	}, nil
}

// notLanded leaves a task that is still due to the user. After a shutdown it stays due.
func (r *runner) notLanded(why error) ending {
	return func(e *Edit) error {
		if e.Task(r.id).Run.Due && r.m.ctx.Err() == nil {
			e.Amend(r.id, func(t *task.Task) { t.Run.Due, t.Detail = false, "Not committed: "+why.Error() })
		}
		return nil
	}
}

// CommitOwn commits what the calling agent has done so far, where the commit mode leaves that to it.
func (m *Manager) CommitOwn(ctx context.Context, request ext.CommitRequest) (done ext.Finished, err error) {
	s, err := m.Sessions.Get(ext.CallerOf(ctx).Session)
	if err != nil {
		return done, errNotInTurn
	}
	space, err := s.Workspace()
	if err != nil {
		return done, err
	}
	if mode := space.Settings.Commit.Mode; mode != landing.Discretion {
		return done, ext.Errorf(ext.Forbidden,
			"the commit mode is %s, so commits are not up to the agent; leave the changes for review", mode)
	}
	if strings.TrimSpace(request.Message) == "" {
		return done, ext.Errorf(ext.Invalid, "the commit message is empty")
	}
	if t := m.Board.Now().WorkedOnBy(s.ID()); t != nil {
		if t.NeedsReview() {
			return done, ext.Errorf(ext.Forbidden, "%s follows up a pull request, so the user commits it; leave the changes for review", t.ID)
		}
		defer m.holdRun(t.ID)()
		if !t.Run.Here {
			return m.commitSoFar(ctx, s, t.ID, request.Message)
		}
	}
	if !m.Changes.InTurn(s.ID()) {
		return done, errNotInTurn
	}
	return m.CommitSession(ctx, s, request.Message)
}

var errNotInTurn = ext.Errorf(ext.Forbidden, "only a session of Lanehand's can commit, during a turn in which it may change files")

func (m *Manager) commitSoFar(ctx context.Context, s *session.Session, id, message string) (done ext.Finished, err error) {
	t := m.task(id)
	tree := m.Spaces.Worktrees.Tree(t.Queue, ext.CallerOf(ctx).Env)
	if t.State != ext.TaskRunning || t.Planning() || tree.Label().Task != id {
		return done, errNotInTurn
	}
	work, err := tree.Seal(ctx, message, t.Pin())
	if err != nil {
		return done, err
	}
	if done, err = m.CommitSoFar(ctx, s, t, work, message); err != nil || done.Commit == "" {
		return done, err
	}
	return done, tree.Rebase(context.WithoutCancel(ctx), work.Head)
}
