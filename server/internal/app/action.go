package app

import (
	"cmp"
	"context"
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/storage/git"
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
	caller := ext.CallerOf(ctx)
	place, err := a.Place.Locate(ctx, caller.Dir, caller.Env)
	if err != nil || place.Private {
		return changes, cmp.Or(err, ext.Errorf(ext.Invalid, "changes need a git repository, and %s is not in one", caller.Dir))
	}
	from, now, _, err := a.checkouts.Uncommitted(ctx, place.Root)
	repo := git.Open(place, caller.Env)
	if err == nil && base != "HEAD" {
		from, err = repo.ForkPoint(ctx, base)
	}
	if err != nil {
		return changes, err
	}
	files, err := repo.Lines(ctx, from, now)
	changes.Added = map[string]map[int]bool{}
	for _, file := range files {
		changes.Added[filepath.Join(place.Root, file.Path)] = file.AddedAt
	}
	if err == nil {
		changes.Patch, err = repo.Patch(ctx, from, now)
	}
	return changes, err
}

// takeBaseline notes the problems that a file has before a fix, while the agent starts.
func (a *App) takeBaseline(ctx context.Context, round session.Round) {
	var goal action.Goal
	if round.Request.Check != "" && ext.Unmarshal([]byte(round.Request.Check), &goal) == nil && goal.File != "" {
		a.baselines.Store(round.Session.ID(), a.project().Baseline(ctx, goal))
	}
}

func fixesTest(round session.Round) bool {
	var goal action.Goal
	return ext.Unmarshal([]byte(round.Request.Check), &goal) == nil && goal.Test != ""
}

// checkAction sees whether an action has met its goal, and tells the agent, the user and the review.
func (a *App) checkAction(ctx context.Context, round session.Round) (found session.Finding, err error) {
	var goal action.Goal
	if round.Request.Check == "" {
		return found, nil
	}
	if err := ext.Unmarshal([]byte(round.Request.Check), &goal); err != nil {
		return found, err
	}
	id := round.Session.ID()
	before := action.Baseline{Unknown: "the file's earlier problems are not known"}
	if stored, ok := a.baselines.Load(id); ok {
		before = stored.(action.Baseline)
	}
	verdict, err := a.project().Check(round.Session.Preapproved(ctx), goal, before)
	if err != nil {
		return found, err
	}
	if found.Notice = (ext.Notice{Level: ext.LevelInfo, Text: verdict.Text}); verdict.Feedback != "" {
		found.Notice.Level = ext.LevelWarning
	}
	if round.Number <= round.Session.Regimen().Rounds {
		found.Feedback = verdict.Feedback
	}
	return found, a.checkouts.Annotate(ctx, id, "action", []string{verdict.Text})
}
