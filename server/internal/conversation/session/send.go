package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/transcript"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/store"
)

// turn is a request that has been accepted.
type turn struct {
	Request
	Number int `json:"number"`
	// Sent is stored before the agent gets the prompt, so that it never gets it twice.
	Sent bool `json:"sent,omitzero"`
}

var errCancelled = errors.New("the turn was cancelled")

// Send stores a request and returns. It runs after those that came before, unless a failure holds those up.
func (s *Session) Send(ctx context.Context, request Request) (ext.Accepted, error) {
	if err := request.check(); err != nil {
		return ext.Accepted{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.driving {
		return s.accept(ctx, ext.CanPrompt, request, 0)
	}
	size := request.size()
	for _, waiting := range s.record.Waiting {
		if size += waiting.size(); size > maxPromptBytes {
			return ext.Accepted{}, ext.Errorf(ext.Conflict, "the prompts that wait in %s would be over the limit of %d MiB; let the agent get to them first", s.id, maxPromptBytes>>20)
		}
	}
	return s.accept(ctx, ext.CanPrompt, request, len(s.record.Waiting))
}

// Resume carries on with a turn that was interrupted or has failed, ahead of the follow-ups that were waiting for it.
func (s *Session) Resume(ctx context.Context) (ext.Accepted, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A task's session offers no resuming: its task does, and holds the checkout meanwhile.
	action := ext.CanResume
	if s.record.Task != "" && s.record.Active != nil && !s.driving && ext.CallerOf(ctx).Role == ext.RoleDaemon {
		action = ext.CanPrompt
	} else if s.record.failed() {
		action = ext.CanRetry
	}
	if err := s.require(action); err != nil {
		return ext.Accepted{}, err
	}
	writer, err := s.transcript()
	if err != nil {
		return ext.Accepted{}, err
	}
	request := s.record.Active.Request
	switch {
	case !s.record.Active.Sent:
	case request.Text == "" || writer.Answered(s.record.Active.Number):
		request = Request{Text: prompt.Render("resume", nil), Mode: request.Mode, Check: request.Check}
	default:
		request.Again = true
	}
	return s.accept(ctx, action, request, 0)
}

// Compact has the agent shorten its context.
func (s *Session) Compact(ctx context.Context) (ext.Accepted, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accept(ctx, ext.CanCompact, Request{Text: s.record.Compact}, 0)
}

func (s *Session) accept(ctx context.Context, action ext.SessionAction, request Request, position int) (ext.Accepted, error) {
	if s.record.isMirror() {
		return ext.Accepted{}, s.errMirror()
	}
	if err := s.require(action); err != nil {
		return ext.Accepted{}, err
	}
	if _, err := s.transcript(); err != nil {
		return ext.Accepted{}, err
	}
	resting := !s.driving
	s.driving = true
	err := s.save(ctx, "session/"+string(action), func(r *record) {
		r.Turns++
		r.Waiting = slices.Insert(slices.Clone(r.Waiting), position, turn{Request: request, Number: r.Turns})
		if r.Title == untitled && !r.Named {
			r.Title = oneLine(request.label())
		}
		if resting {
			r.advance()
		}
	})
	if err != nil {
		s.driving = !resting
		return ext.Accepted{}, err
	}
	if caller := ext.CallerOf(ctx); caller.Role == ext.RoleUser {
		s.serve(caller)
	}
	if resting {
		s.start()
	} else if s.running != nil {
		s.running.hurry()
	}
	return ext.Accepted{Session: s.id, Turn: s.record.Turns}, nil
}

func (r *record) isActive(number int) bool { return r.Active != nil && r.Active.Number == number }

// failed reports whether the active turn has ended in an error.
func (r *record) failed() bool { return r.isActive(r.Last.Turn) && r.Last.Error != "" }

// advance makes the first waiting turn the active one.
func (r *record) advance() {
	r.Active = nil
	if len(r.Waiting) > 0 {
		r.Active, r.Waiting = new(r.Waiting[0]), r.Waiting[1:]
	}
}

// Cancel stops the running turn, and hands back the follow-ups that were waiting.
func (s *Session) Cancel(ctx context.Context) (unsent []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return nil, nil
	}
	s.running.cancel(errCancelled)
	for _, t := range s.record.Waiting {
		unsent = append(unsent, t.Text)
	}
	return unsent, s.handBack(ctx, s.record.Waiting)
}

// Stop is Cancel, but returns only once the turn is over, so that what is edited next is not taken for the agent's.
func (s *Session) Stop(ctx context.Context) (unsent []string, err error) {
	var number int
	s.duringTurn(func(t *Turn) { number = t.Number })
	if unsent, err = s.Cancel(ctx); err == nil && number > 0 {
		_, err = s.Wait(ctx, number)
	}
	return unsent, err
}

// Wait returns when a turn has ended.
func (s *Session) Wait(ctx context.Context, number int) (ext.TurnResult, error) {
	ended := make(chan ext.TurnResult, 1)
	s.mu.Lock()
	results := append(slices.Clone(s.results), s.record.Last)
	if at := slices.IndexFunc(results, func(r ext.TurnResult) bool { return r.Turn == number && number > 0 }); at >= 0 {
		ended <- results[at]
	} else if !s.driving && slices.ContainsFunc(s.record.Waiting, func(t turn) bool { return t.Number == number }) {
		ended <- s.heldUp(number)
	} else if s.record.awaits(number) {
		s.waiters[number] = append(s.waiters[number], ended)
	} else {
		close(ended)
	}
	s.mu.Unlock()
	select {
	case result, known := <-ended:
		if !known {
			return result, ext.Errorf(ext.NotFound, "%s has no recent turn %d", s.id, number)
		}
		return result, nil
	case <-ctx.Done():
		return ext.TurnResult{}, context.Cause(ctx)
	}
}

// awaits reports whether a turn is still to end. A task's next turn is promised before its queue gets to it.
func (r *record) awaits(number int) bool {
	return r.isActive(number) || r.isMirror() && r.Task != "" && number > r.Last.Turn && number <= r.Turns ||
		r.Task != "" && number == r.Turns+1 ||
		slices.ContainsFunc(r.Waiting, func(t turn) bool { return t.Number == number })
}

// keptResults is how many ended turns Wait still knows.
const keptResults = 16

func (s *Session) settle(result ext.TurnResult) {
	s.results = append(s.results[max(0, len(s.results)-keptResults):], result)
	s.wake(result)
}

func (s *Session) wake(result ext.TurnResult) {
	for _, waiter := range s.waiters[result.Turn] {
		waiter <- result
	}
	delete(s.waiters, result.Turn)
}

// recover marks the turn that was active when the last daemon ended, unless that daemon had time to.
func (s *Session) recover() error {
	active := s.record.Active
	if active == nil || s.record.Last.Turn == active.Number {
		return nil
	}
	s.record.Last = ext.TurnResult{Session: s.id, Turn: active.Number, Outcome: ext.TurnInterrupted}
	return s.m.Store.Update(context.Background(), "session/recover", func(tx *store.Tx) error {
		return cmp.Or(transcript.SettleTurn(tx, s.id, active.Number), records.Put(tx, s.id, s.record))
	})
}

// Ask runs a read-only turn in an idle session, and returns the reply.
func (s *Session) Ask(ctx context.Context, text, summary string) (string, error) {
	// A new turn would wait behind a running one, and would put an end to resuming an interrupted one.
	if state := s.View().State; state != ext.SessionIdle {
		return "", fmt.Errorf("%s is %s", s.id, state)
	}
	turn, err := s.Send(ctx, Request{Text: text, Summary: summary, Mode: ext.ModePlan})
	if err != nil {
		return "", err
	}
	result, err := s.Wait(ctx, turn.Turn)
	if err == nil && result.Outcome != ext.TurnDone {
		err = fmt.Errorf("the turn was %s: %s", result.Outcome, result.Error)
	}
	return result.Reply, err
}
