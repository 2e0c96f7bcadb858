package app

import (
	"context"

	ext "lanehand/protocol-ext"
)

func (a *App) routeFindings() {
	ext.Handle(a.router, ext.FindingAdd, func(ctx context.Context, found ext.Finding) (ext.Finding, error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return found, err
		}
		return a.findings.Add(ctx, scope.Root, scope.Dir, found)
	})
	ext.Handle(a.router, ext.FindingList, func(ctx context.Context, _ ext.None) ([]ext.Finding, error) {
		return a.findings.List(ctx)
	})
}

func (a *App) settleFinding(ctx context.Context, request ext.Action) (ext.Accepted, error) {
	switch request.Name {
	case ext.ActionFixFinding:
		return a.findings.Fix(ctx, request, a.runAction)
	case ext.ActionFileFinding:
		return ext.Accepted{}, a.findings.File(ctx, request, a.tasks.Add)
	default:
		return ext.Accepted{}, a.findings.Dismiss(ctx, request)
	}
}
