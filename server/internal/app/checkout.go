package app

import (
	"cmp"
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/work/checkout"
)

func (a *App) newCheckouts() *checkout.Manager {
	return checkout.New(checkout.Config{
		Store: a.store, Place: a.Place, Events: a.Clients, Log: a.Log, Sessions: reviewedSessions{a},
		Gate: a.gateCommit, Changed: func() { a.sessions.Refresh() },
		CommitMode: func(ctx context.Context, dir string) (string, error) {
			scope, err := a.sessions.Scope(ctx, dir, ext.CallerOf(ctx).Env)
			if err != nil {
				return "", err
			}
			loaded, err := settings.Load(scope)
			return loaded.Commit.Mode, err
		},
	})
}

// turnSnapshots is checkouts as sessions see them.
type turnSnapshots struct{ *App }

func (a turnSnapshots) BeginTurn(ctx context.Context, start session.TurnStart) (func(context.Context, ext.Outcome, string) error, error) {
	turn, err := a.checkouts.Begin(ctx, a.startOf(start))
	if err != nil {
		return nil, err
	}
	return turn.End, nil
}

func (a turnSnapshots) Watch(ctx context.Context, start session.TurnStart) (func(context.Context, ext.Outcome, string) error, error) {
	turn, err := a.checkouts.Watch(ctx, a.startOf(start))
	return turn.End, err
}

// startOf leaves it to a task to commit its work, and in a worktree also to keep it.
func (a turnSnapshots) startOf(start session.TurnStart) checkout.Start {
	board, _ := a.tasks.Board()
	t := board.Task(a.tasks.TaskOf(start.Session))
	return checkout.Start{
		Session: start.Session, Dir: start.Dir, Title: start.Title, Turn: start.Turn, Mode: start.Mode, Waiting: start.Waiting,
		NoCommit: t != nil, Unrecorded: t != nil && !t.Run.Here,
	}
}

func (a turnSnapshots) Guard(ctx context.Context, dir, session string) (func(context.Context) (checkout.Drift, error), error) {
	return a.checkouts.Guard(ctx, dir, session)
}

func (a turnSnapshots) Occupy(session string) func() { return a.checkouts.Occupy(session) }

func (a turnSnapshots) Reviewable(session, dir string) (int, bool) {
	status := a.checkouts.Status(session, dir)
	return status.Files, status.Enabled
}

// reviewedSessions is sessions as checkouts see them.
type reviewedSessions struct{ *App }

func (a reviewedSessions) Send(ctx context.Context, feedback checkout.Feedback) (ext.Accepted, error) {
	board, _ := a.tasks.Board()
	if t := cmp.Or(board.Task(feedback.Review), board.Task(a.tasks.TaskOf(feedback.Session))); t != nil {
		return a.tasks.Tell(ctx, t.ID, feedback.Prompt)
	}
	s, err := a.sessions.Get(feedback.Session)
	if feedback.Session == "" {
		s, err = a.sessions.New(ctx, ext.NewSession{Dir: feedback.Dir, Title: "Review comments"})
	}
	if err != nil {
		return ext.Accepted{}, err
	}
	// A terminal session takes no prompts from us, so a conversation beside it gets them.
	if view := s.View(); view.Kind == ext.KindTerminal {
		feedback.Session = ""
		return a.Send(ctx, feedback)
	} else if view.State == ext.SessionClosed {
		if err := s.Reopen(ctx); err != nil {
			return ext.Accepted{}, err
		}
	}
	return s.Send(ctx, session.Request{Text: feedback.Prompt, Summary: feedback.Summary})
}

func (a reviewedSessions) Ask(ctx context.Context, id, prompt string) (string, error) {
	s, err := a.sessions.Get(id)
	if err != nil {
		return "", err
	}
	// A new turn would wait behind a running one, and would put an end to resuming an interrupted one.
	if state := s.View().State; state != ext.SessionIdle {
		return "", fmt.Errorf("%s is %s", id, state)
	}
	turn, err := s.Send(ctx, session.Request{Text: prompt, Summary: "Write the commit message.", Mode: ext.ModePlan})
	if err != nil {
		return "", err
	}
	result, err := s.Wait(ctx, turn.Turn)
	if err == nil && result.Outcome != ext.TurnDone {
		err = fmt.Errorf("the turn was %s: %s", result.Outcome, result.Error)
	}
	return result.Reply, err
}

func (a reviewedSessions) Dir(id string) (string, error) {
	s, err := a.sessions.Get(id)
	if err != nil {
		return "", err
	}
	return s.Scope().Dir, nil
}
