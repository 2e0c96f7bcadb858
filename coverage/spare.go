package coverage

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Spares keeps runners that have been started ahead of their runs. Nil keeps none.
//
// Each has one goroutine, which waits for it to have loaded, and a timer that ends it.
type Spares struct {
	// mu guards the rest, and is never held across I/O.
	mu     sync.Mutex
	all    []*spare
	closed bool
	used   int
}

const (
	mostSpares = 2
	spareLasts = 10 * time.Minute
)

type spare struct {
	*Runner
	owner  string
	expiry *time.Timer
	// stamps has what it has loaded, or is nil if it is of no use. It is set before ready is closed.
	stamps map[string]stamp
	ready  chan struct{}
}

func ownerOf(w *Workspace, p Project) string {
	return digest(w.Scratch, w.Abs(p.Dir), p.Framework)
}

// KeepSpare starts a runner for the next run, unless this one was cancelled. That run starts its own if this fails.
func (w *Workspace) KeepSpare(ctx context.Context, l Launch) {
	s := w.Spares
	if s == nil || !l.Waits || ctx.Err() != nil {
		return
	}
	runner, err := w.start(l, "spare", true)
	if err != nil {
		return
	}
	fresh := &spare{Runner: runner, owner: ownerOf(w, l.Project), ready: make(chan struct{})}
	fresh.expiry = time.AfterFunc(spareLasts, func() { s.drop(func(other *spare) bool { return other == fresh }) })
	go fresh.noteLoaded()
	s.mu.Lock()
	s.all = append(s.all, fresh)
	kept := slices.Clone(s.all[max(0, len(s.all)-mostSpares):])
	s.mu.Unlock()
	s.drop(func(other *spare) bool {
		return s.closed || !slices.Contains(kept, other) || other != fresh && other.owner == fresh.owner
	})
}

func (s *spare) noteLoaded() {
	defer close(s.ready)
	var loaded Loaded
	for {
		if content, err := os.ReadFile(filepath.Join(s.Folder, "loaded.json")); err == nil && json.Unmarshal(content, &loaded) == nil {
			break
		}
		select {
		case <-s.process.Done():
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	stamps := map[string]stamp{}
	for _, path := range loaded {
		stamps[path] = stampOf(path)
		if stamps[path].isSince(s.started) {
			return
		}
	}
	s.stamps = stamps
}

// take returns a project's spare, unless a new runner could differ from it.
func (s *Spares) take(ctx context.Context, w *Workspace, l Launch) *Runner {
	if s == nil || !l.Waits {
		return nil
	}
	for _, found := range s.remove(func(other *spare) bool { return other.owner == ownerOf(w, l.Project) }) {
		if found.holds(ctx, l) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.used++
			return found.Runner
		}
		found.Close()
	}
	return nil
}

// loadLimit bounds the wait for a spare that is still loading.
const loadLimit = 10 * time.Second

func (s *spare) holds(ctx context.Context, l Launch) bool {
	// The command has the environment, the arguments and the sandbox in it.
	if command, err := l.Prepare(s.Folder); err != nil || !s.isStartedBy(command) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	select {
	case <-s.ready:
	case <-ctx.Done():
		return false
	}
	select {
	case <-s.process.Done():
		return false
	default:
	}
	for path, before := range s.stamps {
		if stampOf(path) != before {
			return false
		}
	}
	now, err := os.Stat(s.command.Dir)
	return s.stamps != nil && err == nil && os.SameFile(now, s.dir)
}

// remove calls which under the lock.
func (s *Spares) remove(which func(*spare) bool) (removed []*spare) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(one *spare) bool {
		if which(one) {
			one.expiry.Stop()
			removed = append(removed, one)
		}
		return slices.Contains(removed, one)
	})
	return removed
}

func (s *Spares) drop(which func(*spare) bool) {
	for _, one := range s.remove(which) {
		one.Close()
	}
}

// Used counts the runs that have had a spare.
func (s *Spares) Used() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// Close ends all, and any that is started later.
func (s *Spares) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.drop(func(*spare) bool { return true })
}
