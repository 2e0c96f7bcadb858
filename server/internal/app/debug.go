package app

import (
	"context"
	"path/filepath"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/tools/debug"
)

func (a *App) routeDebugging() {
	onDebug(a, ext.DebugStart, "debug_start", a.debugger.Start)
	onDebug(a, ext.DebugBreak, "debug_break", a.debugger.Break)
	onDebug(a, ext.DebugStep, "debug_step", a.debugger.Step)
	onDebug(a, ext.DebugEval, "debug_eval", a.debugger.Eval)
	ext.Handle(a.router, ext.DebugStop, a.debugger.Stop)
}

// onDebug handles a method that debugs in the caller's checkout. A stop gives the card of its tool a link to the line.
func onDebug[P any](a *App, method ext.Method[P, ext.DebugState], tool string, handle func(context.Context, debug.Place, P) (ext.DebugState, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (ext.DebugState, error) {
		place, err := a.debugPlace(ctx)
		if err != nil {
			return ext.DebugState{}, err
		}
		state, err := handle(ctx, place, params)
		if s, missing := a.sessions.Get(ext.CallerOf(ctx).Session); missing == nil && state.File != "" {
			s.LinkCall(tool, ext.Link{Title: filepath.Base(state.File), Path: state.File, Line: state.Line})
		}
		return state, err
	})
}

func (a *App) debugPlace(ctx context.Context) (debug.Place, error) {
	space, err := a.workspace(ctx)
	return debug.Place{
		Workspace: space,
		Tests: func(ctx context.Context, spec string) (ext.TestReport, error) {
			return a.tests.List(ctx, space, ext.TestSelection{Specs: []string{spec}})
		},
		Run: func(ctx context.Context, spec string) (ext.TestReport, error) {
			return a.tests.Run(ctx, space, ext.TestRequest{TestSelection: ext.TestSelection{Specs: []string{spec}}})
		},
		Alone: func(ctx context.Context, test ext.Test) (coverage.Solo, error) {
			return a.tests.Alone(ctx, space, test)
		},
		Python: func(ctx context.Context, dir string) ([]string, error) { return a.tests.Python(ctx, space, dir) },
	}, err
}
