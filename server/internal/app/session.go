package app

import (
	"context"
	"slices"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
)

func (a *App) routeSessions() {
	ext.Handle(a.router, ext.SessionList, func(ctx context.Context, _ ext.None) ([]ext.Session, error) {
		// The look is for a client that does not watch the files.
		if _, err := a.changes.List(ctx); err != nil {
			a.Log.Warn("cannot look at the checkout", zap.Error(err))
		}
		return a.sessions.List(), nil
	})
	ext.Handle(a.router, ext.SessionNew, func(ctx context.Context, want ext.NewSession) (ext.Session, error) {
		create := a.sessions.New
		if want.Worktree {
			create = a.forks.NewApart
		}
		s, err := create(ctx, want)
		if err == nil && want.TakeDraft {
			err = a.sessions.Drafts.Adopt(s.ID())
		}
		if err != nil {
			return ext.Session{}, err
		}
		if !s.Mode().ReadOnly() {
			a.changes.Warm(ctx, s.Scope().Dir)
		}
		return s.View(), nil
	})
	ext.Handle(a.router, ext.AgentList, func(ctx context.Context, _ ext.None) ([]ext.AgentChoice, error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return nil, err
		}
		return session.Agents(scope)
	})

	ext.Handle(a.router, ext.SessionLatest, func(ctx context.Context, _ ext.None) (ext.Session, error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return ext.Session{}, err
		}
		return a.sessions.Latest(scope.Root)
	})
	ext.Handle(a.router, ext.AccountList, func(context.Context, ext.None) ([]ext.Account, error) { return a.sessions.Accounts(), nil })

	onSession(a, ext.SessionGet, viewAfter(func(*session.Session, context.Context) error { return nil }))
	onSession(a, ext.SessionClear, viewAfter((*session.Session).Clear))
	onSession(a, ext.SessionClose, viewAfter((*session.Session).Close))
	onSession(a, ext.SessionReopen, viewAfter((*session.Session).Reopen))
	onSession(a, ext.SessionUpdate, func(ctx context.Context, s *session.Session, changes ext.SessionChanges) (ext.Session, error) {
		err := s.Update(ctx, changes)
		return s.View(), err
	})
	onSession(a, ext.SessionPrompt, func(ctx context.Context, s *session.Session, p ext.Prompt) (ext.Accepted, error) {
		if s.ForManager() {
			return a.manager.Talk(ctx, s.ID(), prompt.Render("task-message", p))
		}
		if t := a.tasks.Board.Now().WorkedOnBy(s.ID()); t != nil {
			return a.tasks.Tell(ctx, t.ID, prompt.Render("task-message", p), p.Queue)
		}
		request := session.Request{Text: p.Text, Attachments: p.Attachments}
		if !p.Queue {
			if joined, err := s.Steer(ctx, request); joined.Steered || err != nil {
				return joined, err
			}
		}
		return s.Send(ctx, request)
	})
	onSession(a, ext.SessionRecall, func(ctx context.Context, s *session.Session, recall ext.Recall) (ext.Session, error) {
		err := s.Recall(ctx, recall)
		return s.View(), err
	})
	onSession(a, ext.SessionRewind, a.conductor.Rewind)
	onSession(a, ext.SessionFork, a.forks.Fork)
	onSession(a, ext.SessionResume, func(ctx context.Context, s *session.Session, _ ext.SessionRef) (ext.Accepted, error) {
		return s.Resume(ctx)
	})
	onSession(a, ext.SessionCompact, func(ctx context.Context, s *session.Session, _ ext.SessionRef) (ext.Accepted, error) {
		return s.Compact(ctx)
	})
	onSession(a, ext.SessionCancel, func(ctx context.Context, s *session.Session, _ ext.SessionRef) (ext.Unsent, error) {
		if s.Original().Worker != "" && slices.Contains(s.View().Actions, ext.CanCancel) {
			_, err := a.tasks.Do(ctx, ext.TaskCommand{Action: ext.DoCancel, IDs: []string{s.Task()}})
			return ext.Unsent{}, err
		}
		prompts, err := s.Stop(ctx)
		return ext.Unsent{Prompts: prompts}, err
	})
	onSession(a, ext.SessionWait, func(ctx context.Context, s *session.Session, turn ext.Accepted) (ext.TurnResult, error) {
		return s.Wait(ctx, turn.Turn)
	})
	onSession(a, ext.SessionEntries, func(_ context.Context, s *session.Session, stretch ext.EntryRange) (ext.Transcript, error) {
		return s.Entries(stretch)
	})
	onSession(a, ext.SessionEntry, func(_ context.Context, s *session.Session, ref ext.EntryRef) (ext.Entry, error) {
		return s.Entry(ref.Index)
	})
}

// onSession handles a method whose parameters name a session.
func onSession[P interface{ SessionID() string }, R any](a *App, method ext.Method[P, R], handler func(context.Context, *session.Session, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (result R, err error) {
		s, err := a.sessions.Get(params.SessionID())
		if err != nil {
			return result, err
		}
		return handler(ctx, s, params)
	})
}

func viewAfter(do func(*session.Session, context.Context) error) func(context.Context, *session.Session, ext.SessionRef) (ext.Session, error) {
	return func(ctx context.Context, s *session.Session, _ ext.SessionRef) (ext.Session, error) {
		err := do(s, ctx)
		return s.View(), err
	}
}
