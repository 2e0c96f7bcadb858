package remote

import (
	"context"
	"errors"
	"time"

	ext "lanehand/protocol-ext"
)

// Station is one daemon on a worker: that of the repository, or on Kubernetes that of one queue.
type Station struct {
	pool *Pool
	id   string
	// dialing is held while a link is made or a Job deleted.
	dialing chan struct{}

	// The pool's lock guards the rest.
	target  Target
	holders int
	link    *Link
	idle    *time.Timer
	state   ext.WorkerState
	detail  string
	// failure ended the last try, at the time failed.
	failure error
	failed  time.Time
}

// ErrGone is a worker that no longer has what it was given.
var ErrGone = errors.New("is gone")

// idleAfter is how long an unused link is kept for the next task.
const idleAfter = 10 * time.Minute

// Release undoes a Hold.
func (s *Station) Release() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.holders--
	if s.idle != nil {
		s.idle.Stop()
	}
	s.idle = time.AfterFunc(idleAfter, func() { s.hangUp(0) })
}

// hangUp ends the link, and is false if more than so many hold the station.
func (s *Station) hangUp(holders int) bool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.holders > holders {
		return false
	}
	if s.link != nil {
		s.link.Close()
	}
	s.link = nil
	s.become(ext.WorkerIdle, "")
	return true
}

// Live returns the link if it is up, or else nil.
func (s *Station) Live() *Link {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.link == nil || s.link.conn.Context().Err() != nil {
		return nil
	}
	return s.link
}

// Open returns the link, which it makes if need be. So it does a Job.
func (s *Station) Open(ctx context.Context) (*Link, error) { return s.connect(ctx, job.provide) }

// Reopen is Open for work that has been handed over. It returns ErrGone in place of making another Job.
func (s *Station) Reopen(ctx context.Context) (*Link, error) { return s.connect(ctx, job.find) }

// podFinder returns the name of a Job's running Pod.
type podFinder func(job, context.Context) (string, error)

func (s *Station) connect(ctx context.Context, find podFinder) (*Link, error) {
	asked := time.Now()
	select {
	case s.dialing <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { <-s.dialing }()
	if link := s.Live(); link != nil {
		return link, nil
	}
	s.pool.mu.Lock()
	target, failure, failed := s.target, s.failure, s.failed
	s.pool.mu.Unlock()
	// All who waited for one try share its failure.
	if failed.After(asked) {
		return nil, failure
	}
	if failure == nil {
		s.say(ext.WorkerConnecting, "")
	}
	link, err := s.dial(ctx, target, find)

	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.link, s.failure = link, nil
	switch {
	case err == nil:
		s.become(ext.WorkerConnected, "")
		context.AfterFunc(link.conn.Context(), func() { s.lose(link) })
	case ctx.Err() != nil:
		s.become(ext.WorkerIdle, "")
	default:
		s.failure, s.failed = err, time.Now()
		s.become(ext.WorkerUnreachable, err.Error())
	}
	return link, err
}

func (s *Station) lose(link *Link) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.link == link && s.state == ext.WorkerConnected {
		s.become(ext.WorkerIdle, "")
	}
}

func (s *Station) say(state ext.WorkerState, detail string) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.become(state, detail)
}

// become is say for a caller that holds the lock.
func (s *Station) become(state ext.WorkerState, detail string) {
	if s.state != state || s.detail != detail {
		s.state, s.detail = state, detail
		go ext.BoardChanged.Publish(s.pool.Events, ext.None{})
	}
}
