package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/checkout"
)

// offer takes a task that has passed its checks to review, or on to the branch if the commit mode says so.
func (r *runner) offer(tests string) (ending, error) {
	m, t := r.m, r.task()
	loaded, err := m.settingsOf(r.ctx, t.Origin)
	if err != nil {
		return nil, err
	}
	reached := func(t *task.Task) {
		t.State, t.Result.Tests, t.Run.Offered, t.Run.Waived, t.Run.Conflicts = ext.TaskReview, tests, true, false, nil
		if len(r.files) == 0 {
			t.State, t.Detail, t.Run.Step = ext.TaskDone, "It left nothing to commit.", t.Run.OwnStep
		}
	}
	if len(r.files) > 0 && !t.Run.Here {
		if err := m.Checkouts.Offer(r.ctx, offerOf(t, t.Run.Base, t.Run.Head, r.summaryWithReplies())); err != nil {
			return nil, err
		}
	}
	err = errors.Join(m.Checkouts.Annotate(r.ctx, ReviewOf(t), "tests", append([]string{"Tests: " + tests}, t.Result.Flags...)),
		m.Checkouts.Annotate(r.ctx, ReviewOf(t), "left out", r.leftOut), m.summarizeHere(r.ctx, t))
	if err != nil {
		return nil, err
	}
	landed := func(*Edit, *task.Task) {}
	if len(r.files) > 0 && loaded.Commit.Mode == "after-task" && !m.Place.Private {
		r.say("committing")
		done, end, err := m.land(r.ctx, t.ID, ext.Finish{Unreviewed: true})
		if errors.Is(context.Cause(r.ctx), errShutdown) && end == nil {
			return nil, errShutdown
		}
		if landed = end; end == nil {
			why := cmp.Or(err, errors.New(done.Text)).Error()
			landed = func(e *Edit, t *task.Task) { e.Change(t, func(t *task.Task) { t.Detail = "Not committed: " + why }) }
		}
	}
	return func(e *Edit, t *task.Task) {
		q := *e.Queue(t.Queue)
		q.Limited = 0
		e.PutQueue(q)
		landed(e, e.Change(t, reached))
	}, nil
}

// Finish ends a round of a task's review: its comments send it back to the agent, and without any it lands.
func (m *Manager) Finish(ctx context.Context, request ext.Finish) (ext.Finished, error) {
	board, _ := m.Board()
	t, err := board.Find(request.ID)
	if err != nil {
		return ext.Finished{}, err
	}
	if t.State != ext.TaskReview {
		return ext.Finished{}, notInReview(t)
	}
	done, end, err := m.land(ctx, t.ID, request)
	if end == nil {
		return done, err
	}
	ctx = context.WithoutCancel(ctx)
	stored := m.insist("how the review of "+t.ID+" ended", func() error {
		defer m.Restack(ctx, t.ID)
		return m.Edit(ctx, "task/finish", func(e *Edit) error {
			end(e, e.Task(t.ID))
			return nil
		})
	})
	if stored != nil {
		done.Text += "\n" + stored.Error()
	}
	return done, err
}

func notInReview(t *task.Task) error {
	if t.State == ext.TaskWaiting {
		return ext.Errorf(ext.Conflict, "%s waits for an answer to %s: %s", t.ID, t.Run.Question.ID, t.Run.Question.Text)
	}
	return ext.Errorf(ext.Conflict, "%s is not in review; it is in the state %s", t.ID, t.State)
}

// land finishes a task's review. The ending, if there is one, gives the task the state that results, also after an error.
func (m *Manager) land(ctx context.Context, id string, request ext.Finish) (done ext.Finished, _ ending, err error) {
	defer m.hold(id)()
	if err := m.rehome(ctx, id); err != nil {
		return done, nil, err
	}
	t := m.task(id)
	request.ID = ReviewOf(t)
	shown, err := m.Checkouts.Show(ctx, ext.ReviewQuery{ID: request.ID, Path: "/"})
	if err != nil {
		return done, nil, err
	}
	switch {
	case m.hasLanded(ctx, t):
		done = ext.Finished{Outcome: ext.FinishCommitted, Text: fmt.Sprintf("It is committed already, as %.7s.", t.Run.Landing), Commit: t.Run.Landing}
	case t.Run.Here && shown.FileCount == 0:
		done = ext.Finished{Outcome: ext.FinishKept, Text: "Nothing of it is left uncommitted."}
	case t.Run.Here:
		if err := m.isAlone(t); err != nil && request.Unreviewed {
			return done, nil, err
		}
		done, err = m.Checkouts.Finish(ctx, request)
	default:
		if shown.Unsent == 0 && request.Feedback == "" && shown.Pending+shown.Accepted > 0 {
			if err := m.comesFirst(t); err != nil {
				return done, nil, err
			}
		}
		done, err = m.finishDesk(ctx, t, request)
	}
	for i := range done.Next {
		done.Next[i].Finish.ID = id
	}
	if overlap, ok := errors.AsType[*checkout.Overlap](err); ok && !overlap.Uncommitted && !t.Run.Here {
		err = ext.Errorf(ext.Conflict, "%v. `lanehand questions` offers to send %s back to its agent", err, id)
		return done, func(e *Edit, _ *task.Task) { e.conflict(id, nil, overlap.Paths) }, err
	}
	if err != nil || done.Outcome != ext.FinishCommitted && done.Outcome != ext.FinishKept {
		return done, nil, err
	}
	rejected := shown.Rejected > 0 && shown.Pending+shown.Accepted == 0
	return done, func(e *Edit, _ *task.Task) { e.closeReview(request.ID, done, rejected) }, nil
}

// closeReview closes the tasks of a review that has been finished. Tasks that shared a session here share one review.
func (e *Edit) closeReview(review string, done ext.Finished, rejected bool) {
	for _, t := range e.Tasks {
		if t.State != ext.TaskReview && ReviewOf(t) == review && !t.Run.Settled {
			e.Change(t, func(t *task.Task) { t.Run.Settled = true })
		} else if t.State == ext.TaskReview && ReviewOf(t) == review {
			e.Change(t, func(t *task.Task) {
				t.State, t.Detail, t.Run.Landing, t.Run.Step = ext.TaskDone, "", "", done.Undo
				t.Run.Undone, t.Run.Kept, t.Run.Settled = "", done.Commit == "", true
				if t.Result.Commit = cmp.Or(done.Commit, t.Result.Commit); rejected {
					t.State, t.Detail = ext.TaskDismissed, "All of it was rejected."
				}
			})
		}
	}
}

// comesFirst refuses to land a task ahead of one that it was built and tested on.
func (m *Manager) comesFirst(t *task.Task) error {
	board, _ := m.Board()
	if under := board.Under(t); len(under) > 0 {
		return ext.Errorf(ext.Conflict, "%s builds on %s, which must be committed or dismissed first", t.ID, strings.Join(task.IDs(under), ", "))
	}
	return nil
}

func (m *Manager) finishDesk(ctx context.Context, t *task.Task, request ext.Finish) (ext.Finished, error) {
	loaded, err := m.settingsOf(ctx, t.Origin)
	if err != nil {
		return ext.Finished{}, err
	}
	target := checkout.Target{Branch: t.Origin.Branch(), Mode: loaded.Commit.Mode, Before: func(ctx context.Context, commit string) error {
		return m.change(ctx, "task/landing", t.ID, func(t *task.Task) { t.Run.Landing = commit })
	}}
	// An agent that is at work on another task cannot write this one's message.
	if working := m.task(m.TaskOf(t.Run.Session)); working != nil && working.State == ext.TaskRunning && target.Mode != "confirm" {
		target.Mode = "generated"
	}
	defer m.hold(t.Origin.Ref)()
	return m.Checkouts.FinishDesk(ctx, request, target)
}

// CommitSoFar lands what the calling agent has done in its worktree, where the commit mode leaves that to it.
func (m *Manager) CommitSoFar(ctx context.Context, id, message string) (done ext.Finished, err error) {
	t := m.task(id)
	loaded, err := m.settingsOf(ctx, t.Origin)
	switch {
	case err != nil:
		return done, err
	case loaded.Commit.Mode != "discretion" || t.State != ext.TaskRunning || t.Planning():
		return done, ext.Errorf(ext.Forbidden, "the commit mode is %s, so commits are not up to the agent; end with task_report", loaded.Commit.Mode)
	case strings.TrimSpace(message) == "":
		return done, ext.Errorf(ext.Invalid, "the commit message is empty")
	}
	defer m.hold(id)()
	if err := m.comesFirst(t); err != nil {
		return done, err
	}
	tree := m.Worktrees.Tree(t.Queue)
	work, err := tree.Seal(ctx, message, pinOf(id))
	if err != nil {
		return done, err
	}
	defer m.hold(t.Origin.Ref)()
	landed, err := m.Checkouts.Land(ctx, checkout.Landing{Branch: t.Origin.Branch(), Base: work.Base, Result: work.Head, Message: message, Task: id})
	if err != nil {
		return done, err
	}
	if landed.Commit == "" {
		return ext.Finished{Outcome: ext.FinishKept, Text: "Nothing is left to commit."}, nil
	}
	err = errors.Join(tree.Rebase(ctx, work.Head), m.change(ctx, "task/commit", id, func(t *task.Task) {
		t.Run.Base, t.Run.Head, t.Run.OwnStep, t.Result.Commit = work.Head, work.Head, landed.Undo, landed.Commit
	}))
	return ext.Finished{Outcome: ext.FinishCommitted, Text: fmt.Sprintf("Committed as %.7s.", landed.Commit), Commit: landed.Commit, Undo: landed.Undo}, err
}
