// Package analysis answers questions about code through the project's language servers, for the files as they are on disk.
package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
)

const (
	idleLimit = 10 * time.Minute
	// answerLimit bounds one question, the server's start included.
	answerLimit = 3 * time.Minute
	// maxServers is how many are kept; each takes hundreds of megabytes.
	maxServers = 6
)

// Service holds the language servers of one repository. Callers in one checkout and the same sandbox share them.
type Service struct {
	Log *zap.Logger
	// Idle replaces the usual time after which an unused server is stopped.
	Idle time.Duration

	mu     sync.Mutex
	slots  map[string]*slot
	closed bool
}

// slot is the place of one server. Whoever holds turn owns the server.
type slot struct {
	turn   chan struct{}
	server *server
	// ctx ends when the slot is given up.
	ctx    context.Context
	cancel context.CancelFunc

	// These belong to Service.mu.
	users int
	used  time.Time
	idle  *time.Timer
}

// with gives work the language's server, once that has heard of every change on disk. files are all of the checkout's.
func (s *Service) with(ctx context.Context, place Place, lang language, files []string, work func(context.Context, *server) error) error {
	plan, err := lang.plan(ctx, place)
	if err != nil {
		return err
	}
	held, err := s.take(plan.key())
	if err != nil {
		return err
	}
	defer s.release(held)
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, fmt.Errorf("%s gave no answer within %s", lang.command[0], answerLimit))
	defer cancel()
	defer context.AfterFunc(held.ctx, cancel)()
	select {
	case held.turn <- struct{}{}:
		defer func() { <-held.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if held.server != nil && !held.server.follow(files) {
		held.server.stop()
		held.server = nil
	}
	if held.server == nil && held.ctx.Err() == nil {
		if held.server, err = start(held.ctx, plan, files, s.Log); err != nil {
			return err
		}
	}
	if err = held.ctx.Err(); err == nil {
		err = held.server.awaitReady(ctx)
	}
	if err == nil {
		err = work(ctx, held.server)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *Service) take(key string) (*slot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ext.Errorf(ext.Cancelled, "the daemon is stopping")
	}
	held := s.slots[key]
	if held == nil {
		s.makeRoom()
		held = &slot{turn: make(chan struct{}, 1)}
		held.ctx, held.cancel = context.WithCancel(context.Background())
		held.idle = time.AfterFunc(idleLimit, func() { s.retire(key, held) })
		if s.slots == nil {
			s.slots = map[string]*slot{}
		}
		s.slots[key] = held
	}
	held.users++
	return held, nil
}

func (s *Service) release(held *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held.users, held.used = held.users-1, time.Now()
	held.idle.Reset(cmp.Or(s.Idle, idleLimit))
}

// makeRoom retires the server that has been unused for longest, if there are too many.
func (s *Service) makeRoom() {
	unused := slices.DeleteFunc(slices.Collect(maps.Values(s.slots)), func(held *slot) bool { return held.users > 0 })
	if len(s.slots) >= maxServers && len(unused) > 0 {
		slices.MinFunc(unused, func(a, b *slot) int { return a.used.Compare(b.used) }).idle.Reset(0)
	}
}

func (s *Service) retire(key string, held *slot) {
	s.mu.Lock()
	unused := held.users == 0 && s.slots[key] == held
	if unused {
		delete(s.slots, key)
	}
	s.mu.Unlock()
	if unused {
		held.close()
	}
}

func (held *slot) close() {
	held.cancel()
	held.turn <- struct{}{}
	defer func() { <-held.turn }()
	if held.server != nil {
		held.server.stop()
		held.server = nil
	}
}

// Close stops every server.
func (s *Service) Close() {
	s.mu.Lock()
	all := s.slots
	s.slots, s.closed = nil, true
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, held := range all {
		closing.Go(held.close)
	}
	closing.Wait()
}
