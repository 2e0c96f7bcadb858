package session

import (
	"context"
	"maps"
	"sync"
	"time"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/proc"
)

// vigil watches a live agent from the end of one prompt to the next. Files cannot say who wrote them, so it goes by when
// the agent is at work: while a tool call of its is open, and while a command that it left running is active.
//
// Its one goroutine, run, ends with the agent or at the next prompt. A nil vigil does nothing.
type vigil struct {
	session *Session
	agent   *link
	ctx     context.Context
	stop    context.CancelFunc
	// prompted has run look at once, and done closes when it has ended.
	prompted, done chan struct{}
	// looking is held for a whole look. It guards left, activity and looked.
	looking sync.Mutex
	// left are the commands that the agent had running when its turn ended, and activity sums up what they had done when last looked at.
	left     []int
	activity string
	looked   time.Time

	// mu guards the rest.
	mu sync.Mutex
	// calls are those that may be writing now. due is when the earliest began whose work has not been taken in, if any.
	calls   map[string]openCall
	due     time.Time
	stirred bool
}

type openCall struct {
	began time.Time
	// pending is true until the agent says that it runs, which some never do.
	edits, pending bool
}

const (
	lookEvery = 500 * time.Millisecond
	// slack covers the coarse clock of file systems.
	slack = 15 * time.Millisecond
	// hindsight is how long a call may have run when we hear of it. The agent does not wait for us to read its message,
	// which takes long on a busy machine, and some tell of a call only once it is done.
	hindsight = time.Second
	// editLasts is how long an edit counts as under way if the agent never says that it is done.
	editLasts = 5 * time.Second
)

// keepVigil follows a prompt.
func (s *Session) keepVigil(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil {
		return
	}
	v := &vigil{session: s, agent: s.link, calls: map[string]openCall{}, looked: time.Now()}
	v.prompted, v.done = make(chan struct{}, 1), make(chan struct{})
	v.ctx, v.stop = context.WithCancel(context.WithoutCancel(ctx))
	v.left = v.agent.commands()
	v.activity = proc.Activity(v.left)
	v.stirred = v.activity != ""
	s.vigil = v
	go v.run()
}

// endVigil comes before a prompt, whose own snapshots take over.
func (s *Session) endVigil() {
	if v := s.vigilNow(); v != nil {
		v.stop()
		<-v.done
	}
}

func (s *Session) vigilNow() *vigil {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.vigil
}

// wait returns once the last work of an agent that has ended is taken in.
func (v *vigil) wait(agent *link) {
	if v != nil && v.agent == agent {
		<-v.done
	}
}

func (v *vigil) run() {
	s := v.session
	defer close(v.done)
	defer s.note(func(*record) { s.vigil = nil })
	for {
		var later <-chan time.Time
		if v.look() {
			later = time.After(lookEvery)
		}
		select {
		case <-later:
		case <-v.prompted:
		case <-v.ctx.Done():
			v.look()
			return
		case <-v.agent.Done():
			v.look()
			s.m.Conductor.AgentEnded(s.id)
			return
		}
	}
}

// look takes in what the agent has written since the last look, and reports whether it may be writing still.
func (v *vigil) look() (active bool) {
	v.looking.Lock()
	defer v.looking.Unlock()
	now, activity := time.Now(), proc.Activity(v.left)
	v.mu.Lock()
	if activity != v.activity && v.agent.alive() {
		v.owe(v.looked)
	}
	maps.DeleteFunc(v.calls, func(_ string, call openCall) bool {
		overdue := now.Sub(call.began) > editLasts
		if !call.pending || overdue {
			v.owe(call.began)
		}
		return call.edits && overdue
	})
	since, open := v.due, len(v.calls) > 0
	v.due = time.Time{}
	v.mu.Unlock()
	v.activity, v.looked = activity, now
	if !since.IsZero() {
		if err := v.takeIn(since); err != nil {
			v.session.Tell(ext.Notice{Level: ext.LevelWarning, Text: "Cannot record what the agent has changed since its turn: " + err.Error()})
		}
	}
	return open || activity != ""
}

func (v *vigil) takeIn(since time.Time) error {
	return v.session.m.Conductor.TakeIn(context.WithoutCancel(v.ctx), v.session, since.Add(-slack))
}

// owe notes that the agent has been at work since a time. The caller holds mu.
func (v *vigil) owe(since time.Time) {
	v.stirred = true
	if v.due.IsZero() || since.Before(v.due) {
		v.due = since
	}
}

// see follows the agent's tool calls.
func (v *vigil) see(call agents.ToolCall) {
	if v == nil || call.Kind == agents.KindRead {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	defer v.prompt()
	open, known := v.calls[call.ID]
	if !known {
		open = openCall{began: time.Now().Add(-hindsight), edits: call.Kind == agents.KindEdit, pending: true}
	}
	switch call.Status {
	case agents.Completed, agents.Failed, agents.Cancelled:
		delete(v.calls, call.ID)
		if known || call.Status == agents.Completed {
			v.owe(open.began)
		}
	default:
		open.pending = open.pending && call.Status != agents.InProgress
		v.calls[call.ID] = open
	}
}

func (v *vigil) prompt() {
	select {
	case v.prompted <- struct{}{}:
	default:
	}
}

// withhold forgets a call that asks for permission, since it does nothing while it waits.
func (v *vigil) withhold(call string) {
	if v != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.calls, call)
	}
}

// admit returns once a call that has been allowed may write: no turn does, and the files are known as they are.
func (v *vigil) admit(ctx context.Context, call string, kind policy.Kind) error {
	if v == nil || call == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.ctx, cancel)()
	// Once the next prompt has come, its turn records the call.
	if err := v.session.m.Conductor.MakeWay(ctx, v.session); v.ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	v.look()
	v.looking.Lock()
	defer v.looking.Unlock()
	// Nothing has changed since an hour from now, so this only brings the snapshot up to date.
	if err := v.takeIn(time.Now().Add(time.Hour)); err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.calls[call] = openCall{began: time.Now(), edits: kind == policy.Edit}
	v.prompt()
	return nil
}

// CatchUp returns once the session's review has what its agent has written between turns so far.
func (s *Session) CatchUp() {
	if v := s.vigilNow(); v != nil {
		v.look()
	}
}

// Stirred reports whether the agent has been at work since its last prompt, or has left a command running.
func (s *Session) Stirred() bool {
	v := s.vigilNow()
	if v == nil {
		return false
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.stirred || len(v.calls) > 0
}
