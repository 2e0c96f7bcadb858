package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/work/action"
	"lanehand/server/internal/work/landing"
)

// Conductor implements session.Conductor.
type Conductor struct {
	*landing.Lander
	// Project checks what editor actions set out to do.
	Project action.Project
	// settled has, by session, the tree that its last turn tested to the end, with all the rounds that it could have.
	settled sync.Map
}

// Reviewable implements session.Conductor.
func (c *Conductor) Reviewable(session, dir string) (int, bool) {
	return c.Changes.Reviewable(session, dir)
}

// Conduct implements session.Conductor. A task's turn has one round, since the task makes its own attempt.
func (c *Conductor) Conduct(t *session.Turn) (agents.Result, error) {
	if t.Began().ReadOnly() {
		return c.round(t, c.guard)
	}
	owner := c.Board.Now().WorkedOnBy(t.Session.ID())
	if owner == nil {
		return c.converse(t)
	}
	if owner.Run.Here {
		return c.round(t, c.reserve, c.record)
	}
	// The task seals its worktree itself.
	return c.round(t, c.reserve)
}

// around is what a round needs before its prompt. end, if set, follows the round however that goes.
type around func(ctx context.Context, t *session.Turn) (end func() error, err error)

// round prompts the agent once.
func (c *Conductor) round(t *session.Turn, arounds ...around) (result agents.Result, err error) {
	var ends []func() error
	defer func() {
		for _, end := range slices.Backward(ends) {
			err = errors.Join(err, end())
		}
		err = errors.Join(err, c.Changes.TakeReplies(context.WithoutCancel(t.Context()), t.Session.ID(), t.Number, t.Reply()))
	}()
	return t.Prompt(func(ctx context.Context) error {
		for _, begin := range arounds {
			end, err := begin(ctx, t)
			if err != nil {
				return err
			}
			if end != nil {
				ends = append(ends, end)
			}
		}
		return nil
	})
}

// reserve waits for any other writing turn in the checkout.
func (c *Conductor) reserve(ctx context.Context, t *session.Turn) (func() error, error) {
	release, err := c.Changes.Reserve(ctx, t.Session, func(holder string) {
		t.Say(ext.SessionWaiting, holder+" is changing the same files")
	})
	return func() error {
		release()
		return nil
	}, err
}

// record gives the session's review whatever the round changes.
func (c *Conductor) record(ctx context.Context, t *session.Turn) (func() error, error) {
	turn, err := c.Changes.Begin(ctx, t.Session.View(), t.Number)
	return func() error { return turn.End(t.Context(), t.Reply()) }, err
}

// guard tells the user if a read-only turn did not leave the files as they were.
// In the sandbox it could not have been the agent, so nothing is checked there.
func (c *Conductor) guard(ctx context.Context, t *session.Turn) (func() error, error) {
	space, err := t.Session.Workspace()
	if err != nil || space.Sandboxed() {
		return nil, err
	}
	compare, err := c.Changes.Guard(ctx, t.Session.View())
	if err != nil {
		if ctx.Err() == nil {
			warn(t, "Cannot check that this turn changes nothing: %v", err)
		}
		return nil, context.Cause(ctx)
	}
	return func() error {
		if drift, err := compare(context.WithoutCancel(t.Context())); err != nil {
			warn(t, "Cannot check that this turn changed nothing: %v", err)
		} else if len(drift.Paths) > 0 {
			warn(t, "Files changed during this turn in %s mode: %s. Unless you or another session did that, the agent broke "+
				"the mode. `lanehand undo %s` puts them back.", t.Began(), prompt.Listed(drift.Paths), drift.ID)
		}
		return nil
	}, nil
}

// TakeIn implements session.Conductor. What a task's agent writes in its worktree, the task seals itself.
func (c *Conductor) TakeIn(ctx context.Context, s *session.Session, since time.Time) error {
	if s.Mode().ReadOnly() || s.Scope().Origin != "" && s.Task() != "" {
		return nil
	}
	return c.Changes.TakeInSince(ctx, s.View(), since)
}

// MakeWay implements session.Conductor.
func (c *Conductor) MakeWay(ctx context.Context, s *session.Session) error {
	release, err := c.Changes.Reserve(ctx, s, func(string) {})
	if err == nil {
		release()
	}
	return err
}

// AgentEnded implements session.Conductor.
func (c *Conductor) AgentEnded(session string) { c.Changes.EndRest(session) }

func warn(t *session.Turn, format string, args ...any) {
	t.Notice(ext.Notice{Level: ext.LevelWarning, Text: fmt.Sprintf(format, args...)})
}
