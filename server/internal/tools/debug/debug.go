// Package debug runs programs and tests under real debuggers, and answers each request with one short text.
package debug

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
)

const (
	// idleLimit ends a debug session that its caller has forgotten.
	idleLimit = 30 * time.Minute
	// maxSessions is for each caller.
	maxSessions = 8
	// startLimit bounds a build and a launch.
	startLimit = 5 * time.Minute
)

// Service holds the debug sessions of one repository. Each belongs to the session, or else the role, that started it.
type Service struct {
	mu       sync.Mutex
	last     int
	sessions []*debuggee
}

// Start launches a program, and returns at its first stop.
func (s *Service) Start(ctx context.Context, place Place, launch ext.DebugLaunch) (ext.DebugState, error) {
	plan, err := planLaunch(ctx, place, launch)
	if err != nil {
		return ext.DebugState{}, err
	}
	d, err := s.add(ctx, place, plan)
	if err != nil {
		return ext.DebugState{}, err
	}
	return s.use(ctx, d, func(ctx context.Context) (ext.DebugState, error) {
		if err := d.launch(ctx, launch); err != nil {
			d.close()
			return ext.DebugState{}, err
		}
		return d.await(ctx, launch.Seconds)
	})
}

// Break changes breakpoints.
func (s *Service) Break(ctx context.Context, place Place, changes ext.DebugBreaks) (ext.DebugState, error) {
	return s.with(ctx, place, changes.DebugRef, func(ctx context.Context, d *debuggee) (ext.DebugState, error) {
		if err := d.changeBreaks(ctx, changes); err != nil {
			return ext.DebugState{}, err
		}
		return d.answer(d.listBreaks()), nil
	})
}

// Step moves a program.
func (s *Service) Step(ctx context.Context, place Place, move ext.DebugMove) (ext.DebugState, error) {
	return s.with(ctx, place, move.DebugRef, func(ctx context.Context, d *debuggee) (ext.DebugState, error) {
		if err := d.move(ctx, move.Action); err != nil {
			return ext.DebugState{}, err
		}
		return d.await(ctx, move.Seconds)
	})
}

// Eval evaluates an expression.
func (s *Service) Eval(ctx context.Context, place Place, query ext.DebugQuery) (ext.DebugState, error) {
	return s.with(ctx, place, query.DebugRef, func(ctx context.Context, d *debuggee) (ext.DebugState, error) { return d.evaluate(ctx, query) })
}

// Stop ends a program.
func (s *Service) Stop(ctx context.Context, ref ext.DebugRef) (ext.DebugState, error) {
	d, err := s.find(ctx, ref)
	if err != nil {
		return ext.DebugState{}, err
	}
	d.close()
	return d.answer("The program is ended."), nil
}

// EndFor ends the debug sessions of a session, or for "" all.
func (s *Service) EndFor(session string) {
	s.mu.Lock()
	all := slices.Clone(s.sessions)
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, d := range all {
		if session == "" || d.owner == session {
			closing.Go(d.close)
		}
	}
	closing.Wait()
}

func (s *Service) add(ctx context.Context, place Place, plan plan) (*debuggee, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := &debuggee{Place: place, plan: plan, owner: ext.CallerOf(ctx).Actor(), news: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	if mine := slices.DeleteFunc(slices.Clone(s.sessions), func(other *debuggee) bool { return other.owner != d.owner }); len(mine) >= maxSessions {
		return nil, ext.Errorf(ext.Conflict, "%d programs are being debugged already; stop one, such as %s", maxSessions, mine[0].id)
	}
	s.last++
	d.id = "B" + strconv.Itoa(s.last)
	d.ctx, d.cancel = context.WithCancel(context.Background())
	d.forget = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sessions = slices.DeleteFunc(s.sessions, func(other *debuggee) bool { return other == d })
	}
	d.idle = time.AfterFunc(idleLimit, d.close)
	s.sessions = append(s.sessions, d)
	return d, nil
}

func (s *Service) find(ctx context.Context, ref ext.DebugRef) (*debuggee, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	caller := ext.CallerOf(ctx)
	for _, d := range slices.Backward(s.sessions) {
		if d.owner == caller.Actor() && (strings.EqualFold(d.id, ref.ID) || ref.ID == "" && strings.HasPrefix(caller.Dir, d.Root)) {
			return d, nil
		}
	}
	return nil, ext.Errorf(ext.NotFound, "no such program is being debugged; it may have ended. Start one with debug_start")
}

func (s *Service) with(ctx context.Context, place Place, ref ext.DebugRef, work func(context.Context, *debuggee) (ext.DebugState, error)) (ext.DebugState, error) {
	d, err := s.find(ctx, ref)
	if err != nil {
		return ext.DebugState{}, err
	}
	// Its sandbox is that of the mode it started in.
	if d.Policy != place.Policy {
		d.close()
		return ext.DebugState{}, ext.Errorf(ext.Conflict, "the session's mode has changed since %s started, so it is ended; start it again", d.id)
	}
	return s.use(ctx, d, func(ctx context.Context) (ext.DebugState, error) { return work(ctx, d) })
}

// use gives a debug session to one request at a time.
func (s *Service) use(ctx context.Context, d *debuggee, work func(context.Context) (ext.DebugState, error)) (ext.DebugState, error) {
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return ext.DebugState{}, context.Cause(ctx)
	}
	defer func() { <-d.turn }()
	d.idle.Reset(idleLimit)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.ctx, cancel)()
	return work(ctx)
}
