package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/internal/tools/analysis"
)

func (a *App) routeCode() {
	a.code.Log = a.Log
	onCode(a, ext.CodeDiagnostics, a.code.Problems)
	onCode(a, ext.CodeSymbol, a.code.Lookup)
	onCode(a, ext.CodeOutline, a.code.Outline)
}

func onCode[P any](a *App, method ext.Method[P, ext.CodeAnswer], handle func(context.Context, analysis.Place, P) (string, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (answer ext.CodeAnswer, err error) {
		place, err := a.codePlace(ctx)
		if err == nil {
			answer.Text, err = handle(ctx, place, params)
		}
		return answer, err
	})
}

// codePlace is the caller's checkout, with its sandbox and its deny rules.
func (a *App) codePlace(ctx context.Context) (analysis.Place, error) {
	space, err := a.workspace(ctx)
	if err != nil {
		return analysis.Place{}, err
	}
	repo, err := space.Checkout(ctx)
	place := analysis.Place{
		Workspace: space, Repo: repo,
		Python: func(ctx context.Context) ([]string, error) { return a.tests.Python(ctx, space, space.Dir) },
	}
	if ext.CallerOf(ctx).Role != ext.RoleUser {
		judge := policy.Judge{
			Mode: ext.ModeAuto, Rules: policy.Rules(space.Settings.Permissions), Root: space.Root,
			Project: space.Settings.ProjectDir, Home: userdir.Home(space.Env), Real: analysis.Real,
		}
		place.Denied = func(path string) bool {
			return judge.Decide(policy.Action{Kind: policy.Read, Paths: []string{path}}).Outcome == policy.Deny
		}
	}
	return place, err
}
