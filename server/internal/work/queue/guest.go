package queue

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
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
	// orders has a lock for each task, by its id at home, and one for the settings.
	orders lock.Set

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
	ext.Handle(router, farKeep, func(ctx context.Context, errands []string) (ext.None, error) {
		return ext.None{}, h.stop(ctx, func(guest *task.Guest) bool { return !slices.Contains(errands, guest.Errand) })
	})
	ext.Handle(router, farCancel, func(ctx context.Context, errand string) (ext.None, error) {
		return ext.None{}, h.stop(ctx, func(guest *task.Guest) bool { return guest.Errand == errand })
	})
	ext.Handle(router, farCommits, func(ctx context.Context, _ ext.None) ([]string, error) {
		return m.repo(ctx).Pinned(ctx, givenPins)
	})
	ext.Handle(router, farPiece, h.takePiece)
	ext.Handle(router, farBegin, h.begin)
	ext.Handle(router, farWatch, h.watch)
	ext.Handle(router, farTell, h.tell)
	ext.Handle(router, farWork, h.pack)
	ext.Handle(router, farIgnored, h.ignored)
	ext.Handle(router, farDoctor, func(ctx context.Context, o order) ([]ext.Check, error) {
		scope, err := h.adopt(ctx, o)
		if err != nil {
			return nil, err
		}
		return h.Examine(ctx, scope, o.Agent), nil
	})
}

// givenPins is the folder that keeps the commits which each queue was last given.
const givenPins = "given/"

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

func (h *Host) packFile(errand string) string {
	return filepath.Join(h.m.Spaces.Place.StateDir(), "scratch", filepath.Base(errand)+".pack")
}

func (h *Host) takePiece(_ context.Context, p piece) (none ext.None, err error) {
	path := h.packFile(p.Errand)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return none, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return none, err
	}
	err = file.Truncate(p.Offset)
	if err == nil {
		_, err = file.WriteAt(p.Data, p.Offset)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return none, err
}

// adopt puts an order's settings in force, and returns their scope.
func (h *Host) adopt(ctx context.Context, o order) (settings.Scope, error) {
	release, _ := h.orders.Take(context.Background(), "")
	defer release()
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
	release, _ := h.orders.Take(ctx, o.Brief.ID)
	defer release()
	defer os.Remove(h.packFile(o.Errand))
	h.heardFrom(o.Patience)
	if t, _ := h.taskOf(o.Errand); t != nil {
		return none, nil
	}
	same := func(guest *task.Guest) bool { return guest.Brief.ID == o.Brief.ID }
	if err := h.stop(ctx, same); err != nil {
		return none, err
	}
	scope, err := h.adopt(ctx, o)
	if err != nil {
		return none, err
	}
	if err := h.takeCommits(ctx, o); err != nil {
		return none, err
	}
	caller := ext.CallerOf(ctx)
	caller.Env = scope.Env
	earlier := h.find(same)
	goesOn := earlier != nil && o.Conversation != "" && h.conversationOf(earlier) == o.Conversation
	return none, h.m.Edit(ext.WithCaller(ctx, caller), "task/handed", func(e *Edit) error {
		t := &task.Task{State: ext.TaskDraft}
		if earlier == nil {
			t.ID, t.Number = e.NewID()
		} else {
			*t = *e.Task(earlier.ID)
		}
		o.describe(t, scope.Root, goesOn)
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
	t.Guest = &task.Guest{Errand: o.Errand, Heard: len(given.Run.Messages), Brief: o.Brief}
	t.Run.Order, t.Run.Beside = t.Number, own.Beside
	if goesOn {
		t.Run.Session, t.Run.Prompt, t.Run.Turn = own.Session, own.Prompt, own.Turn
	}
}

func (h *Host) takeCommits(ctx context.Context, o order) error {
	repo := h.m.repo(ctx)
	if err := repo.AddShallow(o.Shallow); err != nil {
		return err
	}
	pack, err := os.Open(h.packFile(o.Errand))
	if err == nil {
		defer pack.Close()
		err = repo.TakePack(ctx, pack)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	pin := givenPins + remote.Digest(o.Task.Queue)
	return repo.Pin(ctx, map[string]string{pin + "-base": o.Task.Run.Base, pin + "-head": o.Task.Run.Head})
}

// stop cancels the errands of some guests, and waits until they are at rest.
func (h *Host) stop(ctx context.Context, meant func(*task.Guest) bool) error {
	for {
		board, changed := h.m.Board.Watch()
		active := func(t *task.Task) bool { return t.Guest != nil && meant(t.Guest) && !t.AtRest() }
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
		h.m.warn("cannot stop abandoned tasks", h.stop(h.m.ctx, func(*task.Guest) bool { return true }))
	})
}
