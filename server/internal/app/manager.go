package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/manager"
)

func (a *App) openManager() (err error) {
	if a.manager, err = manager.Open(a.tasks); err != nil {
		return err
	}
	ext.Handle(a.router, ext.ManagerGet, withoutParams(func(ctx context.Context) (ext.Manager, error) {
		a.manager.Wake() // the settings may have changed
		return a.manager.View(ctx)
	}))
	ext.Handle(a.router, ext.ManagerSwitch, a.manager.Switch)
	ext.Handle(a.router, ext.ManagerSplit, a.manager.Split)
	ext.Handle(a.router, ext.ManagerTalk, func(ctx context.Context, note ext.AgentNote) (ext.Accepted, error) {
		return a.manager.Talk(ctx, "", note.Text)
	})
	ext.Handle(a.router, ext.ManagerChanges, func(context.Context, ext.None) ([]ext.ManagerChange, error) { return a.manager.Changes(0) })
	ext.Handle(a.router, ext.ManagerRevert, a.manager.Revert)
	ext.Handle(a.router, ext.GetReport, func(context.Context, ext.None) (ext.Report, error) { return a.manager.Report() })

	ext.Handle(a.router, ext.ManagerRead, a.manager.Read)
	ext.Handle(a.router, ext.ManagerPropose, withoutResult(a.manager.Propose))
	ext.Handle(a.router, ext.ManagerAsk, withoutResult(a.manager.Ask))
	return nil
}
