package app

import (
	"context"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/finding"
)

func (a *App) routeFindings() {
	a.changes.Events = followingFixes{Publisher: a.changes.Events, app: a}
	ext.Handle(a.router, ext.FindingAdd, func(ctx context.Context, found ext.Finding) (ext.Finding, error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return found, err
		}
		return a.findings().Add(ctx, scope.Root, scope.Dir, found)
	})
	ext.Handle(a.router, ext.FindingList, func(context.Context, ext.None) ([]ext.Finding, error) {
		return a.findings().List()
	})
}

func (a *App) findings() finding.Keeper {
	return finding.Keeper{Store: a.store, Journal: a.changes.Journal, Events: a.Clients}
}

func (a *App) settleFinding(ctx context.Context, request ext.Action) (ext.Accepted, error) {
	switch request.Name {
	case ext.ActionFixFinding:
		return a.findings().Fix(ctx, request, a.runAction)
	case ext.ActionFileFinding:
		return ext.Accepted{}, a.findings().File(ctx, request, a.tasks.Add)
	default:
		return ext.Accepted{}, a.findings().Dismiss(ctx, request)
	}
}

// followingFixes lets findings hear of each change to a review, which every finish and every undo of one makes.
type followingFixes struct {
	ext.Publisher
	app *App
}

func (f followingFixes) Publish(name string, payload any) {
	f.Publisher.Publish(name, payload)
	review, ok := payload.(ext.ReviewSummary)
	if !ok {
		return
	}
	// A publisher never blocks, and this waits for the store.
	go func() {
		if err := f.app.findings().Follow(context.Background(), review.ID); err != nil {
			f.app.Log.Warn("cannot follow the fix of a finding", zap.Error(err))
		}
	}()
}
