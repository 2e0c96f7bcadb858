package queue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// A worker lets go of a task only once the user's daemon has said both that it has the work, and that the task has
// closed or gone elsewhere.

// largeFor is how long an object of LFS is kept that no pin needs, as it may be a running task's.
const largeFor = 24 * time.Hour

// received takes the word that all of an errand has arrived.
func (h *Host) received(ctx context.Context, errand string) (none ext.None, err error) {
	h.dropParcels(func(of string) bool { return of == errand })
	err = h.m.Edit(ctx, "task/received", func(e *Edit) (err error) {
		t := h.find(func(guest *task.Guest) bool { return guest.Errand == errand })
		if t == nil || !t.AtRest() {
			return nil
		}
		guest := *t.Guest
		guest.Received = true
		e.Amend(t.ID, func(t *task.Task) { t.Guest = &guest })
		// They would otherwise fill Incoming here, where nobody reads it.
		for _, draft := range filedBy(e.Board, t.ID) {
			err = errors.Join(err, e.forget(draft))
		}
		return err
	})
	return none, errors.Join(err, h.markSpare())
}

func filedBy(board *task.Board, id string) []*task.Task {
	return slices.DeleteFunc(slices.Clone(board.Tasks), func(t *task.Task) bool { return t.FiledBy != id || t.Closed() })
}

// markSpare says that the whole station may go, if all of its tasks have been received.
func (h *Host) markSpare() error {
	h.m.editing.Lock()
	defer h.m.editing.Unlock()
	if h.find(func(guest *task.Guest) bool { return !guest.Received }) != nil {
		return nil
	}
	return remote.MarkSpare(h.m.Spaces.Place.Root)
}

// forget leaves only a task's id and errand, by which an order that comes again does nothing.
func (e *Edit) forget(t *task.Task) error {
	rest := &task.Task{ID: t.ID, Number: t.Number, State: t.State, Origin: t.Origin}
	if t.Guest != nil {
		rest.Guest = &task.Guest{Errand: t.Guest.Errand, Brief: task.Brief{ID: t.Guest.Brief.ID}, Received: true}
	}
	e.PutTask(rest)
	return e.Apply(t.ID, task.Command{Action: ext.DoDismiss})
}

// tidy lets go of all that the user's daemon has no more use for.
func (h *Host) tidy(ctx context.Context, used inUse) (none ext.None, err error) {
	h.tidying.Lock()
	defer h.tidying.Unlock()
	if err := h.forgetAllBut(ctx, used); err != nil {
		return none, err
	}
	err = errors.Join(h.dropConversations(ctx), h.dropWorktrees(ctx), h.dropObjects(ctx, used), h.m.Changes.Prune(ctx))
	return none, errors.Join(err, h.markSpare(), remote.DropSpare(ctx, h.m.Spaces.Place.Root))
}

func (h *Host) forgetAllBut(ctx context.Context, used inUse) error {
	return h.m.Edit(ctx, "task/forget", func(e *Edit) (err error) {
		for _, t := range slices.Clone(e.Tasks) {
			if t.Guest != nil && t.Guest.Received && !t.Closed() && !slices.Contains(used.Tasks, t.Guest.Brief.ID) {
				err = errors.Join(err, e.forget(t))
			}
		}
		lanes := e.Lanes()
		for _, q := range slices.Clone(e.Queues) {
			if len(lanes[q.ID]) == 0 && !slices.Contains(used.Queues, q.ID) {
				e.DropQueue(q.ID)
			}
		}
		return err
	})
}

func (h *Host) dropConversations(ctx context.Context) (err error) {
	for _, view := range h.m.Sessions.List() {
		s, missing := h.m.Sessions.Get(view.ID)
		if last, _ := store.LastEntry(h.m.Store, view.ID); missing != nil || last == 0 || mayGoOn(h.m.Board.Now(), s) {
			continue
		}
		drop := func(tx *store.Tx) error { return tx.DropEntries(view.ID) }
		err = errors.Join(err, s.EndTask(ctx), h.m.Store.Update(ctx, "session/forget", drop))
	}
	return err
}

// mayGoOn reports whether a session is an open task's, a queue's latest, or that of a reviewer at work.
func mayGoOn(board *task.Board, s *session.Session) bool {
	driver := s.Task()
	hasIt := func(t *task.Task) bool { return !t.Closed() && (t.Run.Session == s.ID() || t.ID == driver) }
	isLatest := func(q *task.Queue) bool { return q.Session == s.ID() }
	isReading := driver == "" && s.View().State != ext.SessionClosed
	return isReading || slices.ContainsFunc(board.Tasks, hasIt) || slices.ContainsFunc(board.Queues, isLatest)
}

// dropWorktrees removes those of queues that have gone. What they hold beyond their last seal is kept, as anywhere.
func (h *Host) dropWorktrees(ctx context.Context) (err error) {
	for _, name := range h.m.Spaces.Worktrees.Names() {
		if strings.HasPrefix(name, worktree.Scratch) {
			continue
		}
		h.orders.Lock()
		if h.m.Board.Now().Queue(name) == nil {
			_, failed := h.m.removeWorktree(ctx, name)
			err = errors.Join(err, failed)
		}
		h.orders.Unlock()
	}
	return err
}

// dropObjects collects before it unpins, so that the commits which an order on its way counts on outlast this round.
func (h *Host) dropObjects(ctx context.Context, used inUse) (err error) {
	isUsed := func(pin string) bool {
		return pin == latestPin || slices.ContainsFunc(used.Queues, func(queue string) bool { return strings.HasPrefix(pin, pinsOf(queue)) })
	}
	top := h.m.repo(ctx)
	for _, repo := range append([]git.Repo{top}, top.Modules()...) {
		err = errors.Join(err, repo.Collect(ctx, largeFor), repo.Unpin(ctx, givenPins, isUsed))
	}
	// No order takes a forgotten task up again meanwhile.
	h.orders.Lock()
	defer h.orders.Unlock()
	return errors.Join(err, top.Unpin(ctx, "tasks/", func(pin string) bool {
		t := h.m.pinned(pin)
		return t == nil || !t.Closed()
	}))
}
