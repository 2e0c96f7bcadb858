package attempt

import (
	"context"
	"errors"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
)

// A terminal session has one long turn, which takes no lock on its checkout, and which we do not drive.

// OpenTerminal prepares a terminal session, and snapshots its checkout.
func (c *Conductor) OpenTerminal(ctx context.Context, want ext.OpenTerminal) (ext.TerminalLaunch, error) {
	// The sandbox goes by what the last snapshot could not keep.
	if err := c.Changes.Survey(ctx); err != nil {
		return ext.TerminalLaunch{}, err
	}
	s, launch, err := c.Sessions.OpenTerminal(ctx, want)
	if err == nil {
		_, err = c.Changes.Begin(ctx, s.View(), 1)
	}
	return launch, err
}

// HoldTerminal returns once the session is closed. If its caller goes away first, that ends the turn.
func (c *Conductor) HoldTerminal(ctx context.Context, s *session.Session) error {
	if !s.TerminalIsOpen() {
		return nil
	}
	turn, err := c.Changes.Begin(ctx, s.View(), 1)
	if err != nil || !s.HoldTerminal(ctx) {
		return err
	}
	return turn.End(ctx, "")
}

// CloseTerminal follows the agent's exit, which can come before its hold arrives. What it changed goes to review.
func (c *Conductor) CloseTerminal(ctx context.Context, s *session.Session) error {
	if !s.TerminalIsOpen() {
		return nil
	}
	turn, err := c.Changes.Begin(ctx, s.View(), 1)
	if err != nil {
		return err
	}
	return errors.Join(s.CloseTerminal(ctx), turn.End(ctx, ""))
}
