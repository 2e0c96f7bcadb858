package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/lock"
	"lanehand/server/proc"
)

// Host is the far end of a worker. It puts a copy of each task that it is handed on its own board, where the
// manager runs that like any other, up to review.
type Host struct {
	// Examine checks a machine for an agent.
	Examine func(ctx context.Context, scope settings.Scope, agent string) []ext.Check

	m *Manager
	// orders is held for each order and for the settings, and against them while a worktree or a task's pin is removed.
	// tidying comes before it. repositories has a lock for each, by its path.
	orders, tidying sync.Mutex
	repositories    lock.Set

	// mu guards the rest. stirred is closed, and dropped, by each event.
	mu        sync.Mutex
	stirred   chan struct{}
	abandoned *time.Timer
}

// Route serves the requests of the user's daemon. They are refused in any repository but a worker's own.
func (h *Host) Route(router ext.Router, m *Manager) {
	if !remote.IsStation(m.Spaces.Place.Root) {
		return
	}
	h.m = m
	ext.Handle(router, remote.Hello, func(context.Context, ext.None) (remote.Greeting, error) {
		instance, err := h.instance()
		return remote.Greeting{Version: m.Workers.Version, Revision: ext.Revision, Instance: instance}, err
	})
	ext.Handle(router, farKeep, h.keep)
	ext.Handle(router, farTidy, h.tidy)
	ext.Handle(router, farCancel, func(ctx context.Context, errand string) (ext.None, error) {
		return ext.None{}, h.stop(ctx, func(t *task.Task) bool { return t.Guest.Errand == errand })
	})
	ext.Handle(router, farCommits, h.stock)
	ext.Handle(router, farTake, h.take)
	ext.Handle(router, farTakeLarge, h.takeLarge)
	ext.Handle(router, farPiece, h.takePiece)
	ext.Handle(router, farBegin, h.begin)
	ext.Handle(router, farWatch, h.watch)
	ext.Handle(router, farTell, h.tell)
	ext.Handle(router, farWork, h.pack)
	ext.Handle(router, farObject, h.object)
	ext.Handle(router, farBlobs, func(_ context.Context, keys []string) (contents, error) { return m.readBlobs(keys) })
	ext.Handle(router, farSkipped, h.wrapSkipped)
	ext.Handle(router, farUnwrap, h.givePiece)
	ext.Handle(router, farReceived, h.received)
	ext.Handle(router, farDoctor, func(ctx context.Context, o order) ([]ext.Check, error) {
		h.orders.Lock()
		scope, err := h.adopt(ctx, o)
		h.orders.Unlock()
		if err != nil {
			return nil, err
		}
		return h.Examine(ctx, scope, o.Agent), nil
	})
}

func (h *Host) instance() (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return remote.Identity(filepath.Join(h.m.Spaces.Place.StateDir(), "instance"))
}

func (h *Host) find(wanted func(*task.Guest) bool) *task.Task {
	for _, t := range h.m.Board.Now().Tasks {
		if t.Guest != nil && wanted(t.Guest) {
			return t
		}
	}
	return nil
}

func (h *Host) taskOf(errand string) (*task.Task, error) {
	if t := h.find(func(guest *task.Guest) bool { return guest.Errand == errand }); t != nil {
		return t, nil
	}
	return nil, ext.Errorf(ext.NotFound, "it no longer has the task")
}

// keep is the first request of a link that carries errands.
func (h *Host) keep(ctx context.Context, k keeping) (ext.None, error) {
	h.heardFrom(k.Patience)
	isOver := func(errand string) bool { return !slices.Contains(k.Errands, errand) }
	h.dropParcels(isOver)
	return ext.None{}, h.stop(ctx, func(t *task.Task) bool { return isOver(t.Guest.Errand) })
}

// adopt puts an order's settings in force, and returns their scope.
func (h *Host) adopt(ctx context.Context, o order) (settings.Scope, error) {
	place := h.m.Spaces.Place
	scope := settings.Scope{Dir: filepath.Join(place.Root, o.Project), Root: place.Root, Repository: place.CommonDir}
	scope.Env = proc.Env(ext.CallerOf(ctx).Env).With(o.Env...)
	if err := os.MkdirAll(filepath.Join(place.Root, o.Task.Origin.Folder), 0o700); err != nil {
		return scope, err
	}
	return scope, settings.Adopt(scope, o.Settings)
}

// begin starts an errand, unless it has.
func (h *Host) begin(ctx context.Context, o order) (none ext.None, err error) {
	// An order is seen through, so that one which is sent again finds it either done or not begun.
	ctx = context.WithoutCancel(ctx)
	h.orders.Lock()
	defer h.orders.Unlock()
	h.heardFrom(o.Patience)
	if t, _ := h.taskOf(o.Errand); t != nil {
		return none, nil
	}
	same := func(guest *task.Guest) bool { return guest.Brief.ID == o.Brief.ID }
	// A queue has one errand at a time, so any other has been given up.
	if err := h.stop(ctx, func(t *task.Task) bool { return same(t.Guest) || t.Queue == o.Task.Queue }); err != nil {
		return none, err
	}
	scope, err := h.adopt(ctx, o)
	if err != nil {
		return none, err
	}
	earlier := h.find(same)
	notes, err := h.keepUnreceived(ctx, earlier, o)
	if err != nil {
		return none, err
	}
	caller := ext.CallerOf(ctx)
	caller.Env = scope.Env
	goesOn := earlier != nil && o.Conversation != "" && h.conversationOf(earlier) == o.Conversation
	return none, h.m.Edit(ext.WithCaller(ctx, caller), "task/handed", func(e *Edit) error {
		if err := errors.Join(remote.UnmarkSpare(scope.Root), e.Tx.PutBlobs(o.Blobs.blobs())); err != nil {
			return err
		}
		t := &task.Task{State: ext.TaskDraft}
		if earlier == nil {
			t.ID, t.Number = e.NewID()
		} else {
			*t = *e.Task(earlier.ID)
		}
		o.describe(t, scope.Root, goesOn)
		t.Note(notes...)
		e.PutTask(t)
		q := task.Queue{ID: t.Queue}
		if known := e.Queue(t.Queue); known != nil {
			q = known.Resumed()
		}
		q.Manual, q.Agent = true, o.Agent
		e.PutQueue(q)
		if err := e.Apply(t.ID, task.Handed{}); err != nil {
			return err
		}
		e.Amend(t.ID, func(t *task.Task) { t.Run.Briefed = goesOn && o.Task.Run.Briefed })
		return nil
	})
}

// describe makes a task the copy that an order asks for. It keeps only what the worker alone knows.
func (o order) describe(t *task.Task, root string, goesOn bool) {
	given, own := o.Task, t.Run
	t.Prompt, t.Options, t.Queue, t.Result, t.Run = given.Prompt, given.Options, given.Queue, given.Result, given.Run
	t.Origin = task.Origin{Root: root, Folder: given.Origin.Folder}
	t.Guest = &task.Guest{Errand: o.Errand, Heard: len(given.Run.Messages), Brief: o.Brief, Worker: o.Worker, Filters: o.Filters}
	t.Run.Order = t.Number
	if goesOn {
		t.Run.Session, t.Run.Prompt, t.Run.Turn = own.Session, own.Prompt, own.Turn
	}
}

// keepUnreceived saves what a task's last errand did out of touch, since the next starts from what the user has.
func (h *Host) keepUnreceived(ctx context.Context, t *task.Task, o order) (notes []string, err error) {
	if t == nil || t.Guest.Received {
		return nil, nil
	}
	repo, given := h.m.repo(ctx), o.Task.Run
	if t.Run.Head != t.Run.Base {
		trees, err := repo.Trees(ctx, t.Run.Head, given.Head)
		if err != nil {
			return nil, err
		}
		if pin := fmt.Sprintf("%s%.12s", worktree.KeptPins, t.Run.Head); trees[0] != trees[1] {
			const note = "Its last run ended out of touch. All that it had done by then is kept: `git -C %s show refs/lanehand/%s`."
			notes = append(notes, fmt.Sprintf(note, shellquote.Join(repo.Root), pin))
			if err := repo.Pin(ctx, map[string]string{pin: t.Run.Head}); err != nil {
				return nil, err
			}
		}
	}
	if !slices.Equal(t.Run.Beside, given.Beside) {
		more, err := h.m.setBesideAside(ctx, t)
		if notes = append(notes, more...); err != nil {
			return nil, err
		}
	}
	return t.Guest.Placed(notes), nil
}

// stop cancels the errands of some guests, and waits until they are at rest.
func (h *Host) stop(ctx context.Context, meant func(*task.Task) bool) error {
	for {
		board, changed := h.m.Board.Watch()
		active := func(t *task.Task) bool { return t.Guest != nil && meant(t) && !t.AtRest() }
		if !slices.ContainsFunc(board.Tasks, active) {
			return nil
		}
		err := h.m.Edit(ctx, "task/cancel", func(e *Edit) (err error) {
			for _, t := range e.Tasks {
				if active(t) && t.State == ext.TaskQueued {
					e.Amend(t.ID, func(t *task.Task) { t.Wanted = false })
				} else if active(t) {
					err = errors.Join(err, e.Do(t.ID, ext.TaskCommand{Action: ext.DoCancel}, task.Origin{}))
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		select {
		case <-changed:
			h.m.pause(settleAfter)
		case <-h.m.ctx.Done():
			return errShutdown
		}
	}
}

// heardFrom puts off the moment at which the worker takes itself for abandoned, and stops its tasks.
// With those ended and no link, the daemon exits like any idle one.
func (h *Host) heardFrom(patience span) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.abandoned != nil {
		h.abandoned.Stop()
	}
	h.abandoned = time.AfterFunc(time.Duration(patience), func() {
		h.m.warn("cannot stop abandoned tasks", h.stop(h.m.ctx, func(*task.Task) bool { return true }))
	})
}
