package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

func (a *App) routeTesting() {
	onTests(a, ext.TestList, a.tests.List)
	onTests(a, ext.TestRun, a.tests.Run)
	onTests(a, ext.TestAwait, a.tests.Await)
	onTests(a, ext.TestCoverage, a.tests.Coverage)
	onTests(a, ext.TestCoverageSummary, func(ctx context.Context, space workspace.Workspace, _ ext.None) ([]ext.FileCoverage, error) {
		return a.tests.Summary(ctx, space)
	})
	ext.Handle(a.router, ext.TestCancel, func(_ context.Context, ref ext.TestRunRef) (ext.None, error) {
		a.tests.Cancel(ref.Run)
		return ext.None{}, nil
	})
}

// onTests handles a method that works on the tests of the caller's checkout.
func onTests[P, R any](a *App, method ext.Method[P, R], handler func(context.Context, workspace.Workspace, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (result R, err error) {
		space, err := a.workspace(ctx)
		if err != nil {
			return result, err
		}
		return handler(ctx, space, params)
	})
}
