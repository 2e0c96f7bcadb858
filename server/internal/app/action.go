package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/action"
	"lanehand/server/internal/session"
)

func (a *App) routeActions() {
	ext.Handle(a.router, ext.ActionRun, func(ctx context.Context, request ext.Action) (ext.Accepted, error) {
		plan, err := action.Prepare(request, ext.CallerOf(ctx).Dir)
		if err != nil {
			return ext.Accepted{}, err
		}
		s, err := a.sessions.New(ctx, ext.NewSession{Agent: request.Agent, Mode: plan.Mode, Title: plan.Title})
		if err != nil {
			return ext.Accepted{}, err
		}
		return s.Send(ctx, session.Request{Text: plan.Prompt, Summary: plan.Title})
	})
}
