package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/transcript"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/store"
)

// maxPromptBytes counts a prompt's text and that of its attachments, and again all the prompts that wait in a session.
const maxPromptBytes = 8 << 20

// Request is something to say to a session's agent.
type Request struct {
	Text string `json:"text"`
	// Summary is shown in place of a prompt that Lanehand wrote.
	Summary     string           `json:"summary,omitzero"`
	Attachments []ext.Attachment `json:"attachments,omitzero"`
	// Mode replaces the session's for this turn alone.
	Mode ext.Mode `json:"mode,omitzero"`
	// Check tells the checks what the turn is to achieve.
	Check string `json:"check,omitzero"`
}

func (r Request) label() string { return cmp.Or(r.Summary, r.Text) }

func (r Request) size() int {
	size := len(r.Text)
	for _, attachment := range r.Attachments {
		size += len(attachment.Text)
	}
	return size
}

// turn is a request that has been accepted.
type turn struct {
	Request
	Number int `json:"number"`
	// Sent is stored before the agent gets the prompt, so that it never gets it twice.
	Sent bool `json:"sent,omitzero"`
}

var errCancelled = errors.New("the turn was cancelled")

// Send stores a request and returns. It runs after those that came before.
func (s *Session) Send(ctx context.Context, request Request) (ext.Accepted, error) {
	size := request.size()
	if size > maxPromptBytes {
		return ext.Accepted{}, ext.Errorf(ext.Invalid, "the prompt is over the limit of %d MiB; name files instead of quoting them", maxPromptBytes>>20)
	}
	if strings.TrimSpace(request.Text) == "" {
		return ext.Accepted{}, ext.Errorf(ext.Invalid, "the prompt is empty")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, waiting := range s.record.Waiting {
		if size += waiting.size(); size > maxPromptBytes && s.driving {
			return ext.Accepted{}, ext.Errorf(ext.Conflict, "the prompts that wait in %s would be over the limit of %d MiB; let the agent get to them first", s.id, maxPromptBytes>>20)
		}
	}
	return s.accept(ctx, ext.CanPrompt, request, len(s.record.Waiting))
}

// Resume carries on with an interrupted turn, ahead of the follow-ups that were waiting for it.
func (s *Session) Resume(ctx context.Context) (ext.Accepted, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A task's session offers no resuming: its task does, and holds the checkout meanwhile.
	action := ext.CanResume
	if s.record.Task != "" && s.record.Active != nil && !s.driving && ext.CallerOf(ctx).Role == ext.RoleDaemon {
		action = ext.CanPrompt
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
		request.Text, request.Summary = prompt.Render("resume-unanswered", request.Text), ""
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
		s.caller = caller
	}
	if resting {
		s.start()
	} else if s.running != nil {
		s.running.hurry()
	}
	return ext.Accepted{Session: s.id, Turn: s.record.Turns}, nil
}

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
	waiting := s.record.Waiting
	s.running.cancel(errCancelled)
	if err := s.save(ctx, "session/cancel", func(r *record) { r.Waiting = nil }); err != nil {
		return nil, err
	}
	for _, t := range waiting {
		unsent = append(unsent, t.Text)
		s.settle(ext.TurnResult{Session: s.id, Turn: t.Number, Outcome: ext.TurnCancelled})
	}
	return unsent, nil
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
	return r.Active != nil && r.Active.Number == number || r.Task != "" && number == r.Turns+1 ||
		slices.ContainsFunc(r.Waiting, func(t turn) bool { return t.Number == number })
}

// keptResults is how many ended turns Wait still knows.
const keptResults = 16

func (s *Session) settle(result ext.TurnResult) {
	s.results = append(s.results[max(0, len(s.results)-keptResults):], result)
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
