package session

import (
	"context"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
)

// Steer gives the running turn a message, if its agent can take one now. Otherwise nothing has happened.
func (s *Session) Steer(ctx context.Context, request Request) (ext.Accepted, error) {
	s.mu.Lock()
	t, agent, steers := s.running, s.link, s.steers()
	s.mu.Unlock()
	if err := request.check(); err != nil || !steers || request.isCommand() {
		return ext.Accepted{}, err
	}
	ctx, done := s.withinTurn(context.WithoutCancel(ctx))
	defer done()
	taken, err := agent.Steer(ctx, request.prompt())
	if !taken {
		return ext.Accepted{}, err
	}
	// If the disk refuses the entry, it is tried again, and the agent has the message all the same.
	_ = t.writer.Interject(t.Number, request.Text, request.Attachments)
	return ext.Accepted{Session: s.id, Turn: t.Number, Steered: true}, nil
}

// steers reports whether a message would reach the agent in its turn. The caller holds the lock.
func (s *Session) steers() bool {
	t := s.running
	// A turn with a mode of its own is one that Lanehand has asked for, as for a commit message.
	return t != nil && t.prompted && t.Mode == "" && s.link != nil && s.link.CanSteer()
}

// Recall takes back a follow-up that waits.
func (s *Session) Recall(ctx context.Context, recall ext.Recall) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.record.Waiting, func(t turn) bool { return t.label() == recall.Text })
	if at < 0 {
		return ext.Errorf(ext.NotFound, "that follow-up no longer waits in %s; the agent may have it already", s.id)
	}
	if recall.Discard {
		return s.withdraw(ctx, s.record.Waiting[at:at+1])
	}
	return s.handBack(ctx, s.record.Waiting[at:at+1])
}

// handBack moves follow-ups into the draft. The caller holds the lock.
func (s *Session) handBack(ctx context.Context, turns []turn) error {
	var prompts []ext.Draft
	for _, t := range turns {
		prompts = append(prompts, ext.Draft{Text: t.Text, Attachments: t.Attachments})
	}
	if err := s.m.Drafts.Return(s.id, prompts...); err != nil {
		return err
	}
	return s.withdraw(ctx, turns)
}

func (s *Session) withdraw(ctx context.Context, turns []turn) error {
	if len(turns) == 0 {
		return nil
	}
	isGone := func(t turn) bool {
		return slices.ContainsFunc(turns, func(gone turn) bool { return gone.Number == t.Number })
	}
	err := s.save(ctx, "session/withdraw", func(r *record) { r.Waiting = slices.DeleteFunc(slices.Clone(r.Waiting), isGone) })
	if err != nil {
		return err
	}
	for _, t := range turns {
		s.settle(ext.TurnResult{Session: s.id, Turn: t.Number, Outcome: ext.TurnCancelled})
	}
	return nil
}

// heldUp is what whoever waits for a follow-up is told when the turn before it has not ended well.
func (s *Session) heldUp(number int) ext.TurnResult {
	text := fmt.Sprintf("the turn before this one did not end well, so this prompt still waits; `lanehand session resume %s` goes on", s.id)
	return ext.TurnResult{Session: s.id, Turn: number, Outcome: ext.TurnHeld, Error: text}
}
