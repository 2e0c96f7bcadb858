package testrun

import (
	"context"
	"errors"
	"sync"
)

// lull lets one piece of work at a time go on while no run does. Tests may share a port or a database with those of
// any checkout, so a run anywhere ends that work first.
type lull struct {
	// mu guards the rest, and is never held while waiting.
	mu   sync.Mutex
	runs int
	// stop ends the work that is under way, if there is any.
	stop context.CancelCauseFunc
	// changed, if anyone waits, is closed when a run or the work ends.
	changed chan struct{}
}

var errGaveWay = errors.New("a run has begun")

// interrupt ends the work that is under way, and keeps any from starting until end is called.
func (l *lull) interrupt(ctx context.Context) (end func(), err error) {
	l.change(func() {
		l.runs++
		if l.stop != nil {
			l.stop(errGaveWay)
		}
	})
	end = func() { l.change(func() { l.runs-- }) }
	return end, l.await(ctx, func() bool { return l.stop == nil })
}

// use calls work in a lull, and again in the next for as long as runs cut it short.
func (l *lull) use(ctx context.Context, work func(context.Context) error) error {
	for {
		working, stop := context.WithCancelCause(ctx)
		err := l.await(ctx, func() bool {
			free := l.runs == 0 && l.stop == nil
			if free {
				l.stop = stop
			}
			return free
		})
		if err == nil {
			err = work(working)
			l.change(func() { l.stop = nil })
		}
		stop(nil)
		if err == nil || !errors.Is(context.Cause(working), errGaveWay) {
			return err
		}
	}
}

func (l *lull) change(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// await calls ready under the lock, until it is true.
func (l *lull) await(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil {
		l.mu.Lock()
		if ready() {
			l.mu.Unlock()
			return nil
		}
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
