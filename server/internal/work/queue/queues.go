package queue

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// SaveQueue creates or changes a queue.
func (m *Manager) SaveQueue(ctx context.Context, changes ext.QueueChanges) (view ext.Queue, err error) {
	var queue task.Queue
	if changes.Worker != nil {
		origin, err := m.callerSpace(ctx)
		if err == nil && *changes.Worker != "" {
			_, err = origin.Settings.Worker(*changes.Worker)
		}
		if err != nil {
			return view, err
		}
		if old := m.Board.Now().Queue(changes.ID); old != nil {
			defer m.relieve(ctx, origin, *old)
		}
	}
	meant := func(t *task.Task) bool { return strings.EqualFold(t.Queue, changes.ID) }
	made, err := m.choosing(ctx, "queue/save", changes.Branch, meant, func(e *Edit) (err error) {
		queue, err = e.SaveQueue(changes)
		return err
	})
	if err != nil {
		return view, err
	}
	view = m.look().queue(&queue)
	view.Made = made
	return view, nil
}

// A queue's name is also that of its worktree's folder, and stands where the id of a session, task or review can.
var names = sync.OnceValues(func() (valid, taken *regexp.Regexp) {
	return regexp.MustCompile(`^[\pL\pN]([\pL\pN _-]{0,38}[\pL\pN])?$`), regexp.MustCompile(`^[STRGstrg]\d+$`)
})

// SaveQueue creates or changes a queue.
func (e *Edit) SaveQueue(changes ext.QueueChanges) (task.Queue, error) {
	if e.Queue(changes.ID) == nil && changes.Paused != nil && !*changes.Paused {
		return task.Queue{}, noQueue(changes.ID)
	}
	q := *cmp.Or(e.Queue(changes.ID), &task.Queue{ID: changes.ID, Here: e.m.Spaces.Place.Private})
	if valid, taken := names(); !valid.MatchString(q.ID) || taken.MatchString(q.ID) {
		return q, ext.Errorf(ext.Invalid, "%q cannot name a queue: use up to 40 letters, digits, spaces, - and _, and nothing that looks like an id such as T1", q.ID)
	}
	if here := *cmp.Or(changes.Here, &q.Here); here != q.Here {
		if begun := slices.IndexFunc(e.Lanes()[q.ID], func(t *task.Task) bool { return t.Run.Order > 0 }); begun >= 0 {
			return q, ext.Errorf(ext.Conflict, "%s has work under way, so it cannot change where it works; finish or dismiss %s first", q.ID, e.Lanes()[q.ID][begun].ID)
		}
		q.Here, q.Session = here, ""
		if e.m.Spaces.Place.Private {
			return q, ext.Errorf(ext.Invalid, "worktrees need a git repository, and %s is not in one; `git init` makes one", e.m.Spaces.Place.Root)
		}
	}
	if worker := *cmp.Or(changes.Worker, &q.Worker); worker != q.Worker {
		lane := e.Lanes()[q.ID]
		if at := slices.IndexFunc(lane, func(t *task.Task) bool { return t.State == ext.TaskRunning }); at >= 0 {
			return q, ext.Errorf(ext.Conflict, "%s is running %s, so it cannot change its worker; wait, or cancel that first", q.ID, lane[at].ID)
		}
		q.Worker, q.Session = worker, ""
	}
	if q.Here && q.Worker != "" {
		return q, ext.Errorf(ext.Invalid, "%s cannot work both in your checkout and on the worker %s; a worker needs a git repository, and --here=false", q.ID, q.Worker)
	}
	if q.AtLimit() && changes.Agent != nil && *changes.Agent != q.Agent {
		q = q.Resumed()
		q.Limited, q.Heeded = 0, 0
	}
	q.Agent, q.Manual = *cmp.Or(changes.Agent, &q.Agent), *cmp.Or(changes.Manual, &q.Manual)
	q.Branch = *cmp.Or(changes.Branch, &q.Branch)
	if changes.Paused != nil {
		q = q.Resumed()
		q.Paused = *changes.Paused
	}
	e.PutQueue(q)
	return q, nil
}

// RemoveQueue removes a queue that has no open task, and its worktree.
func (m *Manager) RemoveQueue(ctx context.Context, ref ext.TaskRef) (removed ext.RemovedQueue, err error) {
	name := ref.ID
	removable := func(board *task.Board) (*task.Queue, error) {
		q := board.Queue(name)
		if q == nil {
			return nil, noQueue(name)
		}
		if open := board.Lanes()[q.ID]; len(open) > 0 {
			return nil, ext.Errorf(ext.Conflict, "%s still has %s; finish, move or dismiss its tasks first", q.ID, open[0].ID)
		}
		return q, nil
	}
	board := m.Board.Now()
	q, err := removable(board)
	if err != nil {
		return removed, err
	}
	removed.ID = name
	if removed.Notes, err = m.removeWorktree(ctx, q.ID); err != nil {
		return removed, err
	}
	if origin, invalid := m.callerSpace(ctx); invalid == nil {
		defer m.relieve(ctx, origin, *q)
	}
	return removed, m.Edit(ctx, "queue/remove", func(e *Edit) error {
		if q, err = removable(e.Board); err != nil {
			return err
		}
		e.DropQueue(q.ID)
		return nil
	})
}

func (m *Manager) removeWorktree(ctx context.Context, name string) (notes []string, err error) {
	if m.Spaces.Place.Private {
		return nil, nil
	}
	notes, err = m.Spaces.Worktrees.Tree(name, ext.CallerOf(ctx).Env).Remove(ctx)
	return notes, errors.Join(err, m.tell(ctx, strings.ToUpper(strings.TrimPrefix(name, tryTree)), notes))
}

func noQueue(name string) error {
	return ext.Errorf(ext.NotFound, "there is no queue %q; `lanehand queue list` shows those there are", name)
}
