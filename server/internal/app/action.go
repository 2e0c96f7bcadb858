package app

import (
	"cmp"
	"context"
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/work/action"
)

func (a *App) routeActions() {
	ext.Handle(a.router, ext.ActionRun, func(ctx context.Context, request ext.Action) (ext.Accepted, error) {
		if request.Name == ext.ActionFixFinding || request.Name == ext.ActionFileFinding || request.Name == ext.ActionDismissFinding {
			return a.settleFinding(ctx, request)
		}
		return a.runAction(ctx, request)
	})
	ext.Handle(a.router, ext.ActionList, withoutParams(func(ctx context.Context) ([]ext.ActionChoice, error) {
		loaded, err := a.settings(ctx)
		return action.List(loaded.Actions), err
	}))
	a.routeFindings()
}

func (a *App) runAction(ctx context.Context, request ext.Action) (turn ext.Accepted, err error) {
	loaded, err := a.settings(ctx)
	if err != nil {
		return turn, err
	}
	plan, err := a.project().Prepare(ctx, request, loaded.Actions)
	if err != nil {
		return turn, err
	}
	s, err := a.sessions.New(ctx, ext.NewSession{Agent: request.Agent, Mode: cmp.Or(plan.Mode, request.Mode), Title: plan.Title})
	if err != nil {
		return turn, err
	}
	goal, err := ext.Marshal(plan.Goal)
	if string(goal) == "{}" {
		goal = nil
	}
	if err != nil {
		return turn, err
	}
	return s.Send(ctx, session.Request{Text: plan.Prompt, Summary: plan.Title, Check: string(goal)})
}

// project is the caller's checkout as actions see it.
func (a *App) project() action.Project {
	return action.Project{
		API: a.router, Changes: a.changesSince,
		Diagnostics: func(ctx context.Context, path string) ([]ext.Diagnostic, error) {
			place, err := a.codePlace(ctx)
			if err != nil {
				return nil, err
			}
			return a.code.Diagnostics(ctx, place, path)
		},
		Symbol: func(ctx context.Context, path string, buffer *string, first, last int) (string, int, int) {
			if place, err := a.codePlace(ctx); err == nil {
				if symbol, _ := a.code.Enclosing(ctx, place, path, buffer, first, last); symbol != nil {
					return symbol.Name, symbol.StartLine, symbol.EndLine
				}
			}
			return "", 0, 0
		},
	}
}

func (a *App) changesSince(ctx context.Context, base string) (changes action.Changes, err error) {
	repo, err := a.repository(ctx, "a review of changes")
	if err != nil {
		return changes, err
	}
	all, err := repo.Uncommitted(ctx)
	from, now := all.Head, all.Tree
	if err == nil && base != "HEAD" {
		from, err = repo.ForkPoint(ctx, base)
	}
	if err != nil {
		return changes, err
	}
	files, err := repo.Lines(ctx, from, now)
	changes.Added = map[string][]int{}
	for _, file := range files {
		changes.Added[filepath.Join(repo.Root, file.Path)] = file.AddedAt
	}
	if err == nil {
		changes.Patch, err = repo.Patch(ctx, from, now)
	}
	return changes, err
}
