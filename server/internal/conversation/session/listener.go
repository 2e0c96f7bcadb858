package session

import (
	"cmp"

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
	cards   cards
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
		next := l.cards.of(event)
		if event.Server == ServerName {
			l.session.duringTurn(func(t *Turn) { t.calls[event.Tool], next.Input = event.ID, cmp.Or(t.edits[event.ID], next.Input) })
		}
		l.writer.Tool(event.ID, func(card *ext.ToolCall) {
			next.Decision = card.Decision
			if len(next.Links) == 0 {
				next.Links = card.Links
			}
			// An agent reports a denied call as one that has failed.
			if card.Status == ext.ToolDenied {
				next.Status = card.Status
			}
			*card = next
		})
	case agents.Quota:
		l.session.m.noteQuota(l.agent.Profile(), event)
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
		if title := oneLine(string(event)); !r.Named && !r.isEcho(title) {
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

func addUsage(total ext.Usage, turn agents.Usage) ext.Usage {
	if turn.Cost != nil {
		total.Currency = "USD"
	}
	return total.Plus(ext.Usage{InputTokens: turn.Input, OutputTokens: turn.Output, CachedTokens: turn.Cached, Cost: turn.Cost, AtLeast: turn.AtLeast})
}
