// Package action turns an editor action into a prompt that holds all the evidence, so that the agent need not search,
// and checks what comes of a fix.
package action

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/settings"
)

// Project is what actions ask of the caller's checkout.
type Project struct {
	// API is called as the caller in the context.
	API         ext.Client
	Diagnostics func(ctx context.Context, path string) ([]ext.Diagnostic, error)
	// Symbol returns the name and the lines of the function or class around some lines, or "" if it cannot tell.
	Symbol func(ctx context.Context, path string, buffer *string, first, last int) (name string, start, end int)
	// Changes returns how the files differ from the point where HEAD left a base, which for "" is the main branch.
	Changes func(ctx context.Context, base string) (Changes, error)
}

// Changes is a patch, and the lines that it adds to each file, by absolute path.
type Changes struct {
	Patch string
	Added map[string][]int
}

// Plan is a session to start.
type Plan struct {
	Title, Prompt string
	// Mode is "" for the usual one.
	Mode ext.Mode
	Goal Goal
}

// evidence is what the templates see.
type evidence struct {
	excerpt
	ext.Request
	Patch string
	// Own is the prompt of one of the user's actions.
	Own     string
	Failure *failure
	Suite   *suite
}

// serverLimit is how long a language server that is still starting may hold an action up.
const serverLimit = 20 * time.Second

// List lists the built-in actions and the user's own.
func List(own []settings.Action) []ext.ActionChoice {
	all := slices.Clone(ext.BuiltinActions)
	for _, action := range own {
		all = append(all, ext.ActionChoice{Name: action.Title, Title: action.Title, Review: action.Review})
	}
	return all
}

// Prepare words an action for an agent that works in the caller's folder.
func (p Project) Prepare(ctx context.Context, a ext.Action, own []settings.Action) (plan Plan, err error) {
	dir := ext.CallerOf(ctx).Dir
	if a.Path != "" && !filepath.IsAbs(a.Path) {
		a.Path = filepath.Join(dir, a.Path)
	}
	choice, e, template := ext.ActionChoice{Name: a.Name, Title: "Fix"}, evidence{Request: a.Request}, a.Name
	if !slices.Contains([]string{ext.ActionFix, ext.ActionFixTest, ext.ActionFixException}, a.Name) {
		all := List(own)
		at := slices.IndexFunc(all, func(c ext.ActionChoice) bool { return strings.EqualFold(c.Name, a.Name) })
		if at < 0 {
			return plan, ext.Errorf(ext.NotFound, "there is no action %q; `lanehand action` lists them", a.Name)
		}
		if choice, template = all[at], all[at].Name; at >= len(ext.BuiltinActions) {
			e.Own, template = own[at-len(ext.BuiltinActions)].Prompt, "own"
		}
	}
	if choice.Review || choice.Name == ext.ActionExplain {
		plan.Mode = ext.ModePlan
	}
	subject, err := p.gather(ctx, &a, &e, &plan.Goal)
	if err != nil {
		return plan, err
	}
	if plan.Title = choice.Title + ": " + subject; a.Name == ext.ActionAsk {
		plan.Title = a.Text
	} else if choice.Title == "Fix" {
		plan.Title = "Fix " + subject
	}
	if plan.Prompt = prompt.Render("action-"+template, e); choice.Review {
		plan.Prompt += "\n\n" + prompt.Render("action-findings", nil)
	}
	return plan, nil
}

// gather fills in the evidence and the goal, and names what the action is about.
func (p Project) gather(ctx context.Context, a *ext.Action, e *evidence, goal *Goal) (subject string, err error) {
	switch {
	case a.Name == ext.ActionFixTest:
		goal.Test = a.ID
		// A title is often cut short, and an id begins with the file.
		if e.Failure, err = p.failureOf(ctx, a.ID); err == nil && e.Failure.ID == a.ID {
			return cmp.Or(e.Failure.Name, a.ID), nil
		}
		return a.ID, err
	case (a.Name == ext.ActionAsk || a.Name == ext.ActionFixException) && strings.TrimSpace(a.Text) == "":
		return "", ext.Errorf(ext.Invalid, "the action %s needs a text", a.Name)
	case a.Scope == ext.ScopeUncommitted || a.Scope == ext.ScopeBranch:
		return p.gatherChanges(ctx, a, e)
	case a.Path == "":
		return "", ext.Errorf(ext.Invalid, "the action %s needs a file", a.Name)
	}
	waiting, cancel := context.WithTimeout(ctx, serverLimit)
	defer cancel()
	var symbol string
	if a.Scope == ext.ScopeSymbol && a.StartLine > 0 {
		symbol, a.StartLine, a.EndLine = p.Symbol(waiting, a.Path, a.Buffer, a.StartLine, max(a.EndLine, a.StartLine))
	}
	margin := 0
	if a.Name == ext.ActionFix || a.Name == ext.ActionFixException {
		margin = surroundings
	}
	if e.excerpt, err = excerptOf(*a, ext.CallerOf(ctx).Dir, margin); err != nil {
		return "", err
	}
	if subject = e.Path; symbol != "" {
		subject = symbol + " in " + e.Path
	} else if a.StartLine > 0 {
		subject += fmt.Sprintf(":%d-%d", e.FirstLine, e.LastLine)
	}
	switch a.Name {
	case ext.ActionTests:
		e.Suite = p.suiteFor(ctx, a.Path, e.excerpt)
		goal.Cover, goal.Covered = a.Path, e.Suite.Covered
	case ext.ActionFixException:
		goal.File = a.Path
		subject, _, _ = strings.Cut(strings.TrimSpace(a.Text), "\n")
	case ext.ActionFix, ext.ActionWarnings:
		if e.Diagnostics, err = p.problems(ctx, *a, e.excerpt); err != nil {
			return "", err
		}
		if goal.File, goal.Gone = a.Path, messagesOf(e.Diagnostics); a.Name == ext.ActionFix {
			subject = filepath.Base(a.Path) + ": " + e.Diagnostics[0].Message
		}
	}
	return subject, nil
}

func (p Project) gatherChanges(ctx context.Context, a *ext.Action, e *evidence) (subject string, err error) {
	if slices.Contains([]string{ext.ActionFix, ext.ActionWarnings, ext.ActionFixException, ext.ActionTests}, a.Name) {
		return "", ext.Errorf(ext.Invalid, "the action %s works on a file", a.Name)
	}
	subject, base := "this branch against "+cmp.Or(a.ID, "its base"), a.ID
	if a.Scope == ext.ScopeUncommitted {
		subject, base = "uncommitted changes", "HEAD"
	}
	changes, err := p.Changes(ctx, base)
	if err == nil && changes.Patch == "" {
		err = ext.Errorf(ext.NotFound, "there is nothing in %s", subject)
	}
	e.Patch, e.Cut = clip(changes.Patch)
	return subject, err
}

// maxProblems is how many one prompt names.
const maxProblems = 100

// problems returns those given, or else the language server's, within the excerpt's lines.
func (p Project) problems(ctx context.Context, a ext.Action, within excerpt) (problems []ext.Diagnostic, err error) {
	if problems = a.Diagnostics; len(problems) == 0 {
		if problems, err = p.Diagnostics(ctx, a.Path); err != nil {
			return nil, err
		}
		problems = slices.DeleteFunc(problems, func(d ext.Diagnostic) bool { return d.Severity == "hint" })
	}
	problems = slices.DeleteFunc(slices.Clone(problems), func(d ext.Diagnostic) bool {
		return a.Name == ext.ActionWarnings && a.StartLine > 0 && (d.Line < within.FirstLine || d.Line > within.LastLine)
	})
	if len(problems) == 0 {
		return nil, ext.Errorf(ext.NotFound, "there is no problem to fix in %s", within.Path)
	}
	return problems[:min(len(problems), maxProblems)], nil
}
