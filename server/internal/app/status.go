package app

import (
	"context"
	"slices"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/queue"
	"lanehand/server/internal/work/status"
)

func (a *App) routeStatus() {
	ext.Handle(a.router, ext.GetStatus, func(ctx context.Context, query ext.StatusQuery) (ext.Status, error) {
		// A conversation's changes are in the user's files, where they may have been edited or committed by hand.
		if query.Look && slices.ContainsFunc(a.sessions.Conversations(), func(s ext.Session) bool { return s.Changes > 0 }) {
			if _, err := a.changes.List(ctx); err != nil {
				a.Log.Warn("cannot look at the checkout", zap.Error(err))
			}
		}
		return status.Get(ctx, a.pulls, query)
	})
	ext.Handle(a.router, ext.Presence, withoutResult(func(_ context.Context, focus ext.Switch) error {
		a.herald.SetFocus(focus.On)
		return nil
	}))
}

// overheard are clients whose events the herald hears too, and those who watch a worker.
type overheard struct {
	Clients
	herald *status.Herald
	host   *queue.Host
}

func (o overheard) Publish(event string, payload any) {
	o.Clients.Publish(event, payload)
	o.herald.Hear(event)
	o.host.Stir()
}
