package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// maxFixes keeps a large selection from filling the menu.
const maxFixes = 25

const (
	quickFix                              = protocol.CodeActionKindQuickFix
	selectionKind protocol.CodeActionKind = "lanehand"
)

var actionKinds = []protocol.CodeActionKind{quickFix, selectionKind}

// codeActions answers from the request alone: editors ask several times a second.
func (s *server) codeActions(params *protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	actions := append([]protocol.CodeAction{}, s.standardActions(params)...)
	f := s.folderOf(params.TextDocument.URI)
	if f == nil {
		return actions, nil
	}
	offer := func(kind protocol.CodeActionKind, title string, lines *protocol.Range, request ext.Request, fixes ...protocol.Diagnostic) {
		covers := func(only protocol.CodeActionKind) bool { return strings.HasPrefix(string(kind)+".", string(only)+".") }
		if len(params.Context.Only) > 0 && !slices.ContainsFunc(params.Context.Only, covers) {
			return
		}
		if lines != nil {
			request.StartLine, request.EndLine = linesOf(*lines)
		}
		encoded, _ := ext.Marshal(ext.ActionArgument{Request: request, URI: params.TextDocument.URI.String()})
		actions = append(actions, protocol.CodeAction{
			Title: title, Kind: &kind, Diagnostics: fixes,
			Command: protocol.Command{Title: title, Command: ext.ActionCommand, Arguments: []protocol.LSPAny{encoded}},
		})
	}
	var foreign []protocol.Diagnostic
	for _, diagnostic := range params.Context.Diagnostics[:min(len(params.Context.Diagnostics), maxFixes)] {
		problem := problemOf(diagnostic)
		headline, _, _ := strings.Cut(strings.TrimSpace(problem.Message), "\n")
		fix, lines := "Fix with agent: "+brief(headline), &diagnostic.Range
		switch id := problem.Code; {
		case problem.Source == findingSource:
			about := func(action string) ext.Request { return ext.Request{Name: action, ID: id} }
			offer(quickFix, fix, lines, about(ext.ActionFixFinding), diagnostic)
			offer(quickFix, "File "+id+" as a task", lines, about(ext.ActionFileFinding), diagnostic)
			offer(quickFix, "Dismiss "+id, nil, about(ext.ActionDismissFinding), diagnostic)
		case !strings.HasPrefix(problem.Source, findingSource+" "):
			request := ext.Request{Name: ext.ActionFix, Diagnostics: []ext.Diagnostic{problem}}
			offer(quickFix, fix, lines, request, diagnostic)
			foreign = append(foreign, diagnostic)
		}
	}
	if len(foreign) > 0 {
		offer(quickFix, "Have the agent fix all problems in this file", nil, ext.Request{Name: ext.ActionWarnings}, foreign...)
	}
	selected, trigger := params.Range.Start != params.Range.End, params.Context.TriggerKind
	for _, action := range f.actions() {
		// A free request needs words, which LSP has no way to ask for.
		if trigger == protocol.CodeActionTriggerKindAutomatic || trigger == 0 && !selected || action.Name == ext.ActionAsk && !s.options.Views {
			continue
		}
		// In some editors the cursor is a selection of one character.
		request := ext.Request{Name: action.Name}
		if r := params.Range; r.Start.Line == r.End.Line && r.End.Character-r.Start.Character <= 1 {
			request.Scope = ext.ScopeSymbol
		}
		offer(selectionKind, action.Title+" with agent", &params.Range, request)
	}
	return actions, nil
}

// fewDiagnostics cuts a request down to the diagnostics that can get a fix, without decoding the rest.
func fewDiagnostics(next handler) handler {
	return func(s *server, ctx context.Context, m *wire.Message) (any, error) {
		if len(m.Params) < 16<<10 {
			return next(s, ctx, m)
		}
		text := string(m.Params)
		if list := gjson.Get(text, "context.diagnostics"); list.IsArray() {
			var kept []string
			list.ForEach(func(_, diagnostic gjson.Result) bool {
				kept = append(kept, diagnostic.Raw)
				return len(kept) < maxFixes
			})
			m.Params = []byte(text[:list.Index] + "[" + strings.Join(kept, ",") + "]" + text[list.Index+len(list.Raw):])
		}
		return next(s, ctx, m)
	}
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

func (s *server) executeCommand(ctx context.Context, m *wire.Message) (any, error) {
	params, err := decode[protocol.ExecuteCommandParams](m)
	if err != nil {
		return nil, err
	}
	if params.Command == editorCommand {
		return s.executeStep(m, params.Arguments)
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
	action := ext.Action{Request: argument.Request}
	if file != f.uri {
		action.Path = f.resolve(file)
	}
	if text, open := s.documents.text(file); open {
		action.Buffer = &text
	}
	m.Release()
	turn, err := ext.ActionRun.Call(ctx, f, action)
	if err != nil {
		return nil, err
	}
	if !s.options.Views && turn.Session != "" {
		go f.standard.report(turn)
	}
	return ext.Started{Folder: f.uri.String(), Session: turn.Session}, nil
}
