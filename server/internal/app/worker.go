package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/setup"
	"lanehand/server/internal/storage/settings"
)

func (a *App) routeWorkers() {
	ext.Handle(a.router, ext.WorkerDoctor, a.tasks.Examine)
	a.host.Examine = func(ctx context.Context, scope settings.Scope, agent string) []ext.Check {
		return setup.Machine{Scope: scope}.Doctor(ctx, agent)
	}
	a.host.Route(a.router, a.tasks)
}

// workers leaves settings that cannot be read to those who report that.
func (a *App) workers(ctx context.Context) []ext.Worker {
	loaded, _ := a.settings(ctx)
	return a.tasks.DescribeWorkers(loaded.Settings)
}
