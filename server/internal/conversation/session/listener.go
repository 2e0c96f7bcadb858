package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.lsp.dev/uri"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/transcript"
	"lanehand/server/secret"
)

// listener turns what an agent does into the session's entries and state.
type listener struct {
	session *Session
	agent   *agents.Agent
	writer  *transcript.Writer
}

var (
	toolStatuses = map[agents.Status]ext.ToolStatus{
		agents.InProgress: ext.ToolRunning, agents.Completed: ext.ToolDone, agents.Failed: ext.ToolFailed, agents.Cancelled: ext.ToolCancelled,
	}
	todoStatuses = map[agents.Status]ext.TodoStatus{agents.InProgress: ext.TodoActive, agents.Completed: ext.TodoDone}
)

// Event implements agents.Handler.
func (l *listener) Event(event agents.Event) {
	switch event := event.(type) {
	case agents.Text:
		l.writer.Stream(ext.EntryMessage, string(event))
	case agents.Thought:
		l.writer.Stream(ext.EntryThought, string(event))
	case agents.Notice:
		l.writer.Notice(ext.Notice{Level: ext.LevelWarning, Text: string(event)})
	case agents.ToolCall:
		l.session.vigilNow().see(event)
		l.session.duringTurn(func(t *Turn) { t.noteReaching(event) })
		next := toolCard(event)
		if event.Server == ServerName {
			l.session.duringTurn(func(t *Turn) { t.calls[event.Tool], next.Input = event.ID, cmp.Or(t.edits[event.ID], next.Input) })
		}
		l.writer.Tool(event.ID, func(card *ext.ToolCall) {
			if next.Decision = card.Decision; len(next.Links) == 0 {
				next.Links = card.Links
			}
			*card = next
		})
	case agents.ModeChange:
		l.session.m.spawn(l.session.followMode)
	default:
		compact := l.agent.CompactCommand()
		l.session.note(func(r *record) {
			r.Compact = compact
			r.apply(event)
		})
	}
}

func (r *record) apply(event agents.Event) {
	switch event := event.(type) {
	case agents.Title:
		if title := oneLine(string(event)); !r.Named && title != r.Opening {
			r.Title = cmp.Or(title, r.Title)
		}
	case agents.Context:
		if r.Usage.ContextUsed = &event.Used; event.Size > 0 {
			r.Usage.ContextSize = &event.Size
		}
	case agents.Todos:
		r.Todos = nil
		for _, todo := range event {
			r.Todos = append(r.Todos, ext.Todo{Text: secret.Hide(todo.Text), Status: cmp.Or(todoStatuses[todo.Status], ext.TodoPending)})
		}
	case agents.Commands:
		r.Commands = nil
		for _, command := range event {
			r.Commands = append(r.Commands, ext.Choice{ID: command.Name, Name: "/" + command.Name, Description: oneLine(command.Description)})
		}
	}
}

// maxDiffedBytes keeps a diff for display from holding up the stream.
const maxDiffedBytes = 1 << 20

func toolCard(call agents.ToolCall) ext.ToolCall {
	card := ext.ToolCall{
		Name: cmp.Or(call.Tool, call.Name, string(call.Kind)), Title: cmp.Or(call.Title, call.Command, call.Name), Kind: string(call.Kind),
		Status: cmp.Or(toolStatuses[call.Status], ext.ToolPending), Output: call.Output,
	}
	var input bytes.Buffer
	if json.Indent(&input, call.Input, "", "  ") == nil && input.String() != "{}" {
		card.Input = input.String()
	}
	for _, diff := range call.Diffs {
		patch := "(too long to show here)"
		if len(diff.Old)+len(diff.New) <= maxDiffedBytes {
			patch = strings.TrimPrefix(udiff.Unified("old", "new", diff.Old, diff.New), "--- old\n+++ new\n")
			// An agent's diff is often of a fragment, whose end is not the file's.
			patch = strings.ReplaceAll(patch, "\\ No newline at end of file\n", "")
		}
		card.Diffs = append(card.Diffs, ext.FileDiff{Path: diff.Path, Patch: patch})
	}
	for _, location := range call.Locations {
		card.Links = append(card.Links, ext.Link{Title: filepath.Base(location.Path), Path: location.Path, Line: location.Line})
	}
	for _, link := range call.Links {
		title := cmp.Or(link.Title, link.URI)
		if target, err := uri.Parse(link.URI); err == nil && target.IsFile() {
			card.Links = append(card.Links, ext.Link{Title: title, Path: target.FsPath()})
		} else if err == nil && (target.Scheme() == "https" || target.Scheme() == "http") {
			card.Links = append(card.Links, ext.Link{Title: title, URL: link.URI})
		}
	}
	return card
}

func addUsage(total ext.Usage, turn agents.Usage) ext.Usage {
	if turn.Cost != nil {
		total.Currency = "USD"
	}
	return total.Plus(ext.Usage{InputTokens: turn.Input, OutputTokens: turn.Output, CachedTokens: turn.Cached, Cost: turn.Cost, AtLeast: turn.AtLeast})
}
