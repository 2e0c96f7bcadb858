package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/tools/testrun"
)

func (a *App) routeTesting() {
	a.tests = testrun.New(a.Place, a.Clients)
	onTests(a, ext.TestList, a.tests.List)
	onTests(a, ext.TestRun, a.tests.Run)
	onTests(a, ext.TestCoverage, a.tests.Coverage)
	onTests(a, ext.TestCoverageSummary, func(ctx context.Context, place testrun.Place, _ ext.None) ([]ext.FileCoverage, error) {
		return a.tests.Summary(ctx, place)
	})
	ext.Handle(a.router, ext.TestCancel, func(_ context.Context, ref ext.TestRunRef) (ext.None, error) {
		a.tests.Cancel(ref.Run)
		return ext.None{}, nil
	})
}

// onTests handles a method that works on the tests of the caller's checkout.
func onTests[P, R any](a *App, method ext.Method[P, R], handler func(context.Context, testrun.Place, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (result R, err error) {
		place, err := a.testPlace(ctx)
		if err != nil {
			return result, err
		}
		return handler(ctx, place, params)
	})
}

// testPlace reads the settings afresh, so that a change applies at once.
func (a *App) testPlace(ctx context.Context) (place testrun.Place, err error) {
	if place.Scope, err = a.scope(ctx); err != nil {
		return place, err
	}
	if ext.CallerOf(ctx).Session != "" {
		place.Confine = a.sessions.Confiner(ctx)
	}
	place.Settings, err = settings.Load(place.Scope)
	return place, err
}
