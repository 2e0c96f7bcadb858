package app

import (
	"cmp"
	"context"
	"errors"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/queue"
)

// A review's id may be that of a task or its session, or the name of a queue. A queue stands for its tasks in review, in order; it shows
// their hunks as T3/H1.

// reviewID returns the id under which checkouts know a review. For a queue that is its first task's.
func (a *App) reviewID(id string) string {
	board, _ := a.tasks.Board()
	if members, isQueue := a.inReview(id); isQueue && len(members) > 0 {
		id = members[0]
	}
	if t, err := board.Find(cmp.Or(a.tasks.TaskOf(strings.ToUpper(id)), id)); err == nil {
		return queue.ReviewOf(t)
	}
	return strings.ToUpper(id)
}

func (a *App) inReview(name string) (ids []string, isQueue bool) {
	if board, _ := a.tasks.Board(); board.Queue(name) == nil {
		return nil, false
	}
	page, _ := a.tasks.List(ext.TaskQuery{Section: ext.SectionReview, Queue: name})
	for _, t := range page.Tasks {
		ids = append(ids, t.ID)
	}
	return ids, true
}

// eachOf runs work for a review or, given a queue, for each of its tasks. prefix is what a queue puts before their hunks.
func (a *App) eachOf(id string, work func(id, prefix string) error) error {
	members, isQueue := a.inReview(id)
	if !isQueue {
		return work(id, "")
	}
	if len(members) == 0 {
		return ext.Errorf(ext.NotFound, "the queue %s has no task in review", id)
	}
	for _, member := range members {
		if err := work(member, member+"/"); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) showReview(ctx context.Context, query ext.ReviewQuery) (all ext.Review, err error) {
	err = a.eachOf(query.ID, func(id, prefix string) error {
		one, err := a.checkouts.Show(ctx, ext.ReviewQuery{ID: a.reviewID(id), Path: query.Path})
		if t, missing := a.tasks.Get(id); missing == nil && err != nil && t.State != ext.TaskReview {
			err = ext.Errorf(ext.NotFound, "%s has nothing to review; it is in the state %s", t.ID, t.State)
		}
		if all.ID == "" && prefix == "" || err != nil {
			all = one
			return err
		}
		for _, file := range one.Files {
			for i := range file.Hunks {
				file.Hunks[i].ID = prefix + file.Hunks[i].ID
			}
		}
		all.ID, all.Title, all.Round, all.Actions = query.ID, strings.TrimSpace(all.Title+" "+id), max(all.Round, one.Round), one.Actions
		all.Summary = strings.TrimSpace(all.Summary + "\n" + id + ": " + one.Summary)
		all.Files, all.Comments = append(all.Files, one.Files...), append(all.Comments, one.Comments...)
		for _, check := range one.Checks {
			all.Checks = append(all.Checks, id+": "+check)
		}
		addCounts(&all.ReviewSummary, one.ReviewSummary)
		return nil
	})
	return all, err
}

func addCounts(all *ext.ReviewSummary, one ext.ReviewSummary) {
	all.FileCount, all.Unsent = all.FileCount+one.FileCount, all.Unsent+one.Unsent
	all.Pending, all.Accepted, all.Rejected = all.Pending+one.Pending, all.Accepted+one.Accepted, all.Rejected+one.Rejected
}

func (a *App) judgeReview(ctx context.Context, request ext.Judgement) (all ext.Judged, err error) {
	err = a.eachOf(request.ID, func(id, prefix string) error {
		mine := request
		mine.ID, mine.Hunks = a.reviewID(id), nil
		for _, hunk := range request.Hunks {
			if own, ok := strings.CutPrefix(strings.ToUpper(hunk), prefix); ok {
				mine.Hunks = append(mine.Hunks, own)
			}
		}
		if len(mine.Hunks) == 0 && len(request.Hunks) > 0 {
			return nil
		}
		one, err := a.checkouts.Judge(ctx, mine)
		if one.Undo != "" {
			a.tasks.Restack(ctx, mine.ID)
		}
		if prefix == "" {
			all = one
			return err
		}
		all.Hunks, all.Conflicts, all.Undo = append(all.Hunks, one.Hunks...), append(all.Conflicts, one.Conflicts...), cmp.Or(one.Undo, all.Undo)
		all.Review.ID, all.Sent = request.ID, cmp.Or(all.Sent, one.Sent)
		addCounts(&all.Review, one.Review)
		return err
	})
	if err == nil && all.Review.ID == "" {
		err = ext.Errorf(ext.NotFound, "a queue's hunks are named with their task, as `lanehand review show %s` has them", request.ID)
	}
	return all, err
}

func (a *App) commentOnReview(ctx context.Context, comment ext.NewComment) (ext.Comment, error) {
	if task, hunk, named := strings.Cut(comment.Hunk, "/"); named {
		comment.ID, comment.Hunk = task, hunk
	}
	comment.ID = a.reviewID(comment.ID)
	return a.checkouts.Comment(ctx, comment)
}

var errStopped = errors.New("a task was not committed")

// finishReview stops at the first of a queue's tasks that does not close, since the later ones build on it.
func (a *App) finishReview(ctx context.Context, request ext.Finish) (done ext.Finished, err error) {
	var said []string
	err = a.eachOf(request.ID, func(id, _ string) (err error) {
		one := request
		one.ID = strings.ToUpper(id)
		board, _ := a.tasks.Board()
		one.ID = cmp.Or(a.tasks.TaskOf(one.ID), one.ID)
		switch t := board.Task(one.ID); {
		case t == nil:
			done, err = a.checkouts.Finish(ctx, one)
		case t.Closed() && len(said) > 0: // it shared the review of the one before
			return nil
		default:
			done, err = a.tasks.Finish(ctx, one)
		}
		if err != nil {
			return err
		}
		if said = append(said, done.Text); len(done.Next) > 0 || done.Sent != nil {
			return errStopped
		}
		return nil
	})
	if done.Text = strings.Join(said, "\n"); errors.Is(err, errStopped) {
		return done, nil
	}
	if err != nil && len(said) > 0 {
		err = &ext.Error{Code: ext.CodeOf(err), Message: done.Text + "\nThen: " + err.Error()}
	}
	return done, err
}

func (a *App) undo(ctx context.Context, ref ext.UndoRef) (ext.UndoStep, error) {
	board, _ := a.tasks.Board()
	if t := board.Task(strings.ToUpper(ref.ID)); t != nil && t.Closed() {
		ref.ID = cmp.Or(t.Run.Step, ref.ID)
	}
	step, err := a.checkouts.Undo(ctx, ref)
	if err != nil || len(board.Tasks) == 0 {
		return step, err
	}
	a.tasks.Restack(ctx, step.Review)
	return step, a.tasks.FollowUndo(ctx)
}

// startReview opens a task's own review for its session: an ad-hoc one would be of the queue's worktree.
func (a *App) startReview(ctx context.Context, request ext.NewReview) (ext.ReviewSummary, error) {
	caller := ext.CallerOf(ctx)
	id := a.tasks.TaskOf(cmp.Or(caller.Session, strings.ToUpper(request.Session)))
	if id == "" {
		return a.checkouts.Start(ctx, request)
	}
	if caller.Role != ext.RoleUser {
		return ext.ReviewSummary{}, ext.Errorf(ext.Conflict, "a task goes to review by itself; end it with task_report")
	}
	shown, err := a.showReview(ctx, ext.ReviewQuery{ID: id})
	return shown.ReviewSummary, err
}
