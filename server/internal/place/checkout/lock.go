package checkout

import "sync"

// Lock is held while a checkout's files, or its reviews, are compared or changed. No one holds two at once.
// A landing or an undo may hold it for long, so a reader glances instead, and makes do with what was last known.
type Lock struct {
	mu   sync.Mutex
	held bool
	long bool
	// changed wakes those that wait.
	changed sync.Cond
}

// Hold waits for the lock.
func (l *Lock) Hold() (release func()) { return l.take(func() bool { return true }) }

// HoldLong is Hold for work that readers should not wait for.
func (l *Lock) HoldLong() (release func()) {
	release = l.Hold()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.long = true
	l.changed.Broadcast()
	return release
}

// Glance is Hold, but returns nil in place of waiting for a long holder.
func (l *Lock) Glance() (release func()) { return l.take(func() bool { return !l.long }) }

func (l *Lock) take(patient func() bool) (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed.L == nil {
		l.changed.L = &l.mu
	}
	for l.held {
		if !patient() {
			return nil
		}
		l.changed.Wait()
	}
	l.held = true
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.held, l.long = false, false
		l.changed.Broadcast()
	})
}
