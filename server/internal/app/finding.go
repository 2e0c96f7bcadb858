package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/action"
)

var findings = store.Table[ext.Finding]("finding")

const maxFindings = 1000

func (a *App) routeFindings() {
	ext.Handle(a.router, ext.FindingAdd, a.addFinding)
	ext.Handle(a.router, ext.FindingList, func(context.Context, ext.None) ([]ext.Finding, error) {
		all, err := findings.All(a.store)
		texts := map[string]string{}
		for i, finding := range all {
			if _, read := texts[finding.Path]; !read {
				texts[finding.Path], _ = action.ReadText(finding.Path)
			}
			all[i].Line = finding.LineIn(texts[finding.Path])
		}
		return all, err
	})
}

func (a *App) addFinding(ctx context.Context, finding ext.Finding) (ext.Finding, error) {
	scope, err := a.scope(ctx)
	if err != nil {
		return finding, err
	}
	if !filepath.IsAbs(finding.Path) {
		finding.Path = filepath.Join(scope.Dir, finding.Path)
	}
	text, err := action.ReadText(finding.Path)
	lines := strings.Split(text, "\n")
	finding.Severity, finding.Message = cmp.Or(finding.Severity, "warning"), prompt.Clip(strings.TrimSpace(finding.Message), 4<<10)
	switch below, _ := filepath.Rel(scope.Root, finding.Path); {
	case err != nil || !filepath.IsLocal(below):
		return finding, ext.Errorf(ext.NotFound, "%s is no text file of this checkout", finding.Path)
	case finding.Line < 1 || finding.Line > len(lines):
		return finding, ext.Errorf(ext.Invalid, "%s has no line %d", below, finding.Line)
	case finding.Message == "" || !slices.Contains([]string{"error", "warning", "information"}, finding.Severity):
		return finding, ext.Errorf(ext.Invalid, "a finding needs a message, and the severity error, warning or information")
	}
	finding.ID, finding.Anchor = "", strings.TrimSpace(lines[finding.Line-1])
	defer ext.FindingsChanged.Publish(a.Clients, ext.None{})
	err = a.store.Update(ctx, "finding/add", func(tx *store.Tx) error {
		all, err := findings.All(tx)
		if at := slices.IndexFunc(all, func(f ext.Finding) bool {
			return f.Path == finding.Path && f.Anchor == finding.Anchor && f.Message == finding.Message
		}); at >= 0 {
			finding.ID = all[at].ID
		} else if len(all) >= maxFindings {
			return ext.Errorf(ext.Conflict, "%d findings are open already; put the rest in your answer", maxFindings)
		} else if err == nil {
			finding.ID, err = tx.NextID("F")
		}
		return errors.Join(err, findings.Put(tx, finding.ID, finding))
	})
	return finding, err
}

// settleFinding closes a finding, once whatever takes it over exists.
func (a *App) settleFinding(ctx context.Context, request ext.Action) (turn ext.Accepted, err error) {
	finding, err := findings.Get(a.store, strings.ToUpper(request.ID))
	if err != nil {
		return turn, ext.Errorf(ext.NotFound, "there is no finding %q; `lanehand findings` lists them", request.ID)
	}
	text, _ := action.ReadText(finding.Path)
	line := cmp.Or(request.StartLine, finding.LineIn(text))
	switch request.Name {
	case ext.ActionFixFinding:
		request.Name, request.Path, request.StartLine, request.EndLine = ext.ActionFix, finding.Path, line, line
		request.Diagnostics = []ext.Diagnostic{{Line: line, Severity: finding.Severity, Source: "a review", Message: finding.Message}}
		turn, err = a.runAction(ctx, request)
	case ext.ActionFileFinding:
		file, _ := filepath.Rel(ext.CallerOf(ctx).Dir, finding.Path)
		var filed ext.Task
		if filed, err = a.tasks.Add(ctx, ext.NewTask{Prompt: fmt.Sprintf("%s\n\n%s:%d: %s", finding.Message, filepath.ToSlash(file), line, finding.Anchor)}); err == nil {
			ext.Notified.Publish(a.Clients, ext.Notice{Level: ext.LevelInfo, Text: "Filed as the draft " + filed.ID + "."})
		}
	}
	if err != nil {
		return turn, err
	}
	defer ext.FindingsChanged.Publish(a.Clients, ext.None{})
	return turn, a.store.Update(ctx, "finding/"+request.Name, func(tx *store.Tx) error { return findings.Delete(tx, finding.ID) })
}
