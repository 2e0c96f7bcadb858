package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
)

// errand is a runner whose task runs on a worker. It hands the task over, and follows it until it is at rest there.
//
// Beside the runner's goroutine it has one that passes messages on, and one for each open question. All end with it.
type errand struct {
	*runner
	// ctx outlasts a cancel, after which the worker still has work to hand back.
	ctx     context.Context
	origin  workspace.Workspace
	target  remote.Target
	station *remote.Station
	// unsent is true while the worker is known not to have the order.
	unsent bool
	// seen is the digest of the last report, and versions are those of the mirror's entries.
	seen     string
	versions []int
	// heard is when the worker last answered.
	heard time.Time
	// asked withdraws each open question, by its id on the worker.
	asked   map[string]context.CancelFunc
	helpers sync.WaitGroup
}

const (
	// cancelWaits is how long a cancelled task waits for its worker's last word.
	cancelWaits = 10 * time.Second
	// The pause between two tries to reach a worker doubles from the first to the longest.
	firstPause, longestPause = 100 * time.Millisecond, 15 * time.Second
)

// runAway is run for a task whose queue has a worker. After a restart it picks up the errand that is stored.
func (r *runner) runAway() (end ending, err error) {
	r.site = away{}
	e := &errand{runner: r, asked: map[string]context.CancelFunc{}, heard: time.Now()}
	if e.origin, err = r.m.originOf(r.ctx, r.task()); err != nil {
		return nil, err
	}
	if e.target, err = r.m.targetOf(r.ctx, e.origin, r.m.Board.Now().WorkerOf(r.task()), r.task().Queue); err != nil {
		return e.unusable(err), nil
	}
	if e.station, err = r.m.Workers.Hold(e.target); err != nil {
		return nil, err
	}
	defer e.station.Release()
	if r.task().Run.Errand == nil {
		if end, err := e.plan(); end != nil || err != nil {
			return end, err
		}
	}

	var stop context.CancelFunc
	e.ctx, stop = context.WithCancel(ext.WithCaller(r.m.ctx, ext.CallerOf(r.ctx)))
	defer e.helpers.Wait()
	defer stop()
	defer context.AfterFunc(r.ctx, func() { time.AfterFunc(cancelWaits, stop) })()
	r.m.mu.Lock()
	r.away = e
	r.m.mu.Unlock()
	defer func() {
		if r.session != nil {
			r.session.Unwatch()
		}
	}()
	return e.follow()
}

// plan reaches the worker, and stores the errand with the commits that it starts from.
func (e *errand) plan() (ending, error) {
	r := e.runner
	if err := r.storeLeftovers(); err != nil {
		return nil, err
	}
	r.say("reaching " + e.target.Name)
	link, err := e.station.Open(r.ctx)
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	if err != nil {
		return e.unusable(err), nil
	}
	placed, end, err := r.place()
	if end != nil || err != nil {
		return end, err
	}
	beside, blobs, err := e.settleBeside()
	if err != nil {
		return nil, err
	}
	first := r.task().Run.Base == ""
	err = r.begin(placed, blobs, func(t *task.Task) {
		t.Run.Worktree, t.Run.Beside = "", beside
		t.Run.Errand = &task.Errand{ID: rand.Text(), Worker: e.target.Name, Instance: link.Instance}
	})
	e.unsent = true
	e.heard = time.Now()
	if first {
		e.helpers.Go(r.noteUncommitted)
	}
	return nil, err
}

// unusable fails the task, and pauses its queue, whose other tasks would fail the same way.
func (e *errand) unusable(why error) ending {
	return func(edit *Edit) error {
		q := *edit.Queue(edit.Task(e.id).Queue)
		q.Paused, q.Why = true, e.id+" could not use the worker "+q.Worker
		edit.PutQueue(q)
		return e.failing(why)(edit)
	}
}

// follow outlasts dropped links, for as long as the worker's settings say.
func (e *errand) follow() (ending, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		// A cancelled task gets one more try.
		before, isLast := e.heard, e.runner.ctx.Err() != nil
		end, err := e.attend()
		_, refused := errors.AsType[*refusal](err)
		switch {
		case err == nil:
			return end, nil
		case e.ctx.Err() != nil:
			return nil, e.abandon()
		case refused:
			e.callOff()
			return nil, err
		case isLast:
			return nil, e.abandon()
		case errors.Is(err, remote.ErrGone):
			return nil, fmt.Errorf("%w. %s", err, keptAndRetry)
		case time.Since(e.heard) > e.target.Wait():
			return nil, fmt.Errorf("the worker %s has not answered for %s: %w. %s", e.target.Name, e.target.Wait(), err, keptAndRetry)
		}
		if e.heard != before {
			pause = firstPause
		}
		e.seen = ""
		doing := fmt.Sprintf("out of touch with %s, and trying again: %v", e.target.Name, err)
		e.say(doing)
		if e.session != nil {
			e.session.OutOfTouch(doing)
		}
		select {
		case <-time.After(pause):
		case <-e.runner.ctx.Done():
		}
	}
}

const keptAndRetry = "The work that was last received is kept, and the task can be retried in any queue"

// abandon ends a run that has been cancelled with no word from the worker, or whose daemon is stopping.
func (e *errand) abandon() error {
	if e.m.ctx.Err() != nil {
		return errShutdown
	}
	note := "The worker " + e.target.Name + " did not answer the cancel. It stops the task once it is reached again, or its patience ends."
	return errors.Join(errCancelled, e.m.amend(context.WithoutCancel(e.ctx), "task/note", e.id, func(t *task.Task) { t.Note(note) }))
}

// callOff stops an errand that is no longer followed, if the link is up. Otherwise the next link does.
func (e *errand) callOff() {
	ctx, cancel := context.WithTimeout(e.ctx, cancelWaits)
	defer cancel()
	if link := e.station.Live(); link != nil {
		_, _ = farCancel.Call(ctx, link, e.task().Run.Errand.ID)
	}
}

// refusal is a failure that another try would not mend.
type refusal struct{ error }

func (e *errand) refuse(format string, args ...any) error {
	return &refusal{fmt.Errorf("the worker %s %w", e.target.Name, fmt.Errorf(format, args...))}
}

// attend follows the errand over one link.
func (e *errand) attend() (ending, error) {
	link, err := e.station.Reopen(e.ctx)
	if err != nil {
		return nil, err
	}
	stored := e.task().Run.Errand
	if link.Instance != stored.Instance {
		return nil, fmt.Errorf("the worker %s %w: it no longer has its files", e.target.Name, remote.ErrGone)
	}
	link.First.Do(func() {
		_, _ = farKeep.Call(e.m.ctx, link, keeping{Errands: e.m.Board.Now().Errands(), Patience: span(e.target.Wait())})
		go e.m.tidy(link, e.target.Name)
	})
	if err := e.handOver(link); err != nil {
		return nil, err
	}
	linked, unlink := context.WithCancel(e.ctx)
	defer unlink()
	e.helpers.Go(func() { e.passOn(linked, link) })
	for {
		want := watching{Errand: stored.ID, Seen: e.seen, Versions: e.versions, Patience: span(e.target.Wait())}
		if e.session != nil {
			want.Conversation = e.session.Original().Key
		}
		now, err := farWatch.Call(e.ctx, link, want)
		if ext.CodeOf(err) == ext.NotFound {
			return nil, fmt.Errorf("the worker %s %w: %w", e.target.Name, remote.ErrGone, err)
		}
		if err != nil {
			return nil, err
		}
		if err := e.take(link, now); err != nil {
			return nil, err
		}
		e.seen, e.heard = now.Digest, time.Now()
		if now.Task.AtRest() {
			return e.conclusion(link, now)
		}
	}
}

// passOn gives the worker each message for the task, and a cancel.
func (e *errand) passOn(ctx context.Context, link *remote.Link) {
	cancelled, sent := e.runner.ctx.Done(), 0
	for {
		board, changed := e.m.Board.Watch()
		run := board.Task(e.id).Run
		if len(run.Messages) > sent {
			if _, err := farTell.Call(ctx, link, telling{Errand: run.Errand.ID, Messages: run.Messages}); err == nil {
				sent = len(run.Messages)
			}
		}
		select {
		case <-changed:
		case <-cancelled:
			cancelled = nil
			if errors.Is(context.Cause(e.runner.ctx), errCancelled) {
				_, _ = farCancel.Call(ctx, link, run.Errand.ID)
			}
		case <-ctx.Done():
			return
		}
	}
}

// replyWithin bounds a request for which the user waits.
const replyWithin = 5 * time.Second

// steer has a message join the running turn, if the link is up and the agent can take it there.
func (e *errand) steer(ctx context.Context, text string) (joined ext.Accepted) {
	run, link := e.task().Run, e.station.Live()
	if link == nil || run.Errand == nil {
		return joined
	}
	ctx, cancel := context.WithTimeout(ctx, replyWithin)
	defer cancel()
	joined, _ = farTell.Call(ctx, link, telling{Errand: run.Errand.ID, Messages: run.Messages, Steer: text})
	joined.Session = run.Session
	return joined
}

// conversation returns the key of the worker's conversation that the task was last in, or "".
func (e *errand) conversation() string {
	s, err := e.m.Sessions.Get(e.task().Run.Session)
	if err != nil {
		return ""
	}
	return s.Original().Key
}

func (e *errand) original(key string) session.Original {
	return session.Original{Worker: e.target.Name, Key: key}
}
