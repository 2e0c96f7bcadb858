package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/wire"
)

const (
	titleRunes = 60
	// maxFixes keeps a large selection from filling the menu.
	maxFixes = 25
)

var selectionActions = []struct {
	name  ext.ActionName
	title string
}{
	{ext.ActionExplain, "Explain with agent"},
	{ext.ActionReview, "Review with agent"},
	{ext.ActionTests, "Generate tests with agent"},
}

const selectionKind protocol.CodeActionKind = "lanehand"

func actionKinds() []protocol.CodeActionKind {
	return []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, selectionKind}
}

// codeActions answers from the request alone: editors ask several times a second.
func (s *server) codeActions(params *protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	actions := []protocol.CodeAction{}
	if s.folderOf(params.TextDocument.URI) == nil {
		return actions, nil
	}
	offer := func(kind protocol.CodeActionKind, title string, lines protocol.Range, argument ext.ActionArgument, fixes ...protocol.Diagnostic) {
		covers := func(only protocol.CodeActionKind) bool { return strings.HasPrefix(string(kind)+".", string(only)+".") }
		if len(params.Context.Only) > 0 && !slices.ContainsFunc(params.Context.Only, covers) {
			return
		}
		argument.URI = params.TextDocument.URI.String()
		argument.StartLine, argument.EndLine = linesOf(lines)
		encoded, _ := ext.Marshal(argument)
		actions = append(actions, protocol.CodeAction{
			Title: title, Kind: &kind, Diagnostics: fixes,
			Command: protocol.Command{Title: title, Command: ext.ActionCommand, Arguments: []protocol.LSPAny{encoded}},
		})
	}
	for _, diagnostic := range params.Context.Diagnostics[:min(len(params.Context.Diagnostics), maxFixes)] {
		problem := problemOf(diagnostic)
		offer(protocol.CodeActionKindQuickFix, "Fix with agent: "+shortTitle(problem.Message), diagnostic.Range,
			ext.ActionArgument{Name: ext.ActionFix, Diagnostics: []ext.Diagnostic{problem}}, diagnostic)
	}
	if params.Range.Start != params.Range.End && params.Context.TriggerKind != protocol.CodeActionTriggerKindAutomatic {
		for _, action := range selectionActions {
			offer(selectionKind+"."+protocol.CodeActionKind(action.name), action.title, params.Range, ext.ActionArgument{Name: action.name})
		}
	}
	return actions, nil
}

// linesOf counts from 1, and leaves out a last line of which nothing is selected.
func linesOf(r protocol.Range) (first, last int) {
	first, last = int(r.Start.Line)+1, int(r.End.Line)+1
	if r.End.Character == 0 {
		last--
	}
	return first, max(first, last)
}

var severities = map[protocol.DiagnosticSeverity]string{
	protocol.DiagnosticSeverityError: "error", protocol.DiagnosticSeverityWarning: "warning",
	protocol.DiagnosticSeverityInformation: "information", protocol.DiagnosticSeverityHint: "hint",
}

func problemOf(diagnostic protocol.Diagnostic) ext.Diagnostic {
	problem := ext.Diagnostic{Line: int(diagnostic.Range.Start.Line) + 1, Severity: severities[diagnostic.Severity]}
	problem.Source, _ = diagnostic.Source.Get()
	if diagnostic.Code != nil {
		problem.Code = fmt.Sprint(diagnostic.Code)
	}
	switch message := diagnostic.Message.(type) {
	case protocol.String:
		problem.Message = string(message)
	case *protocol.MarkupContent:
		problem.Message = message.Value
	}
	return problem
}

func shortTitle(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if short := fmt.Sprintf("%.*s", titleRunes, line); len(short) < len(line) {
		return short + "…"
	}
	return strings.TrimSpace(line)
}

func (s *server) executeCommand(ctx context.Context, m *wire.Message) (any, error) {
	params, err := decode[protocol.ExecuteCommandParams](m)
	if err != nil {
		return nil, err
	}
	var argument ext.ActionArgument
	if params.Command != ext.ActionCommand || len(params.Arguments) != 1 || ext.Unmarshal(params.Arguments[0], &argument) != nil {
		return nil, ext.Errorf(ext.Invalid, "the only command is %s, with one argument from a code action", ext.ActionCommand)
	}
	file, _ := uri.Parse(argument.URI)
	f := s.folderOf(file)
	if f == nil {
		return nil, ext.Errorf(ext.NotFound, "%s is not in a workspace folder; save it there, or open its folder", argument.URI)
	}
	action := ext.Action{Name: argument.Name, Path: f.resolve(file), StartLine: argument.StartLine, EndLine: argument.EndLine, Diagnostics: argument.Diagnostics}
	if text, open := s.documents.text(file); open {
		action.Buffer = &text
	}
	m.Release()
	turn, err := ext.ActionRun.Call(ctx, f, action)
	if err != nil {
		return nil, err
	}
	if !s.options.Views {
		go f.standard.report(turn)
	}
	return ext.Started{Folder: f.uri.String(), Session: turn.Session}, nil
}
