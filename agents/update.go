package agents

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// update folds a session/update into the session, and returns the events that it stands for.
func (a *Agent) update(params gjson.Result) []Event {
	s := &a.session
	if id := params.Get("sessionId").Str; s.calls == nil || s.id != "" && id != string(s.id) {
		return nil
	}
	update := params.Get("update")
	switch kind := update.Get("sessionUpdate").Str; kind {
	case "available_commands_update":
		s.commands = readCommands(update.Get("availableCommands"))
		return []Event{s.commands}
	case "current_mode_update":
		s.modes.current = update.Get("currentModeId").Str
		return a.noticeDrift()
	case "config_option_update":
		s.readSelectors(update)
		return a.noticeDrift()
	case "cursor_update":
		// An agent that names no cursor may still accept a fork, and then copies everything.
		if update.Get("anchor.position").Str == "after" && update.Get("capabilities.fork").Exists() && !s.replaying {
			s.cursor = update.Get("cursorId").Str
		}
		return nil
	case "usage_update":
		return s.meter.observe(a.profile.Usage, kind, update)
	default:
		if s.replaying {
			return nil
		}
		return append(a.transcribe(kind, update), s.meter.observe(a.profile.Usage, kind, update)...)
	}
}

func (a *Agent) transcribe(kind string, update gjson.Result) []Event {
	switch kind {
	case "agent_message_chunk":
		return a.answer(blockText(update.Get("content")))
	case "agent_thought_chunk":
		return unlessEmpty(Thought(blockText(update.Get("content"))))
	case "tool_call", "tool_call_update":
		c := a.mergeCall(update)
		if c.Status == Completed && c.Name == a.profile.Tools.Todo && a.profile.Tools.TodoRecord != "" {
			a.session.todosUnread = true
		}
		if todos := a.profile.Tools.todosOf(c.ToolCall); todos != nil {
			return []Event{c.ToolCall, todos}
		}
		return []Event{c.ToolCall}
	case "plan":
		return []Event{readTodos(update.Get("entries").Array())}
	case "session_info_update":
		return unlessEmpty(Title(update.Get("title").Str))
	case "notice":
		return unlessEmpty(Notice(strings.TrimSpace(update.Get("title").Str + "\n" + update.Get("description").Str)))
	}
	return nil
}

func (a *Agent) answer(text string) []Event {
	switch {
	case text == "" || matchesAny(a.profile.Chatter, text):
		return nil
	case a.session.stance == OwnJudge && matchesAny(a.profile.Judge.Failed, text):
		return a.dropJudge()
	case matchesAny(a.profile.Notices, text):
		return []Event{Notice(text)}
	case a.turn != nil:
		a.turn.closing = text
	}
	return []Event{Text(text)}
}

func unlessEmpty[E interface {
	Event
	~string
}](event E) []Event {
	if event == "" {
		return nil
	}
	return []Event{event}
}

func blockText(block gjson.Result) string {
	switch kind := block.Get("type").Str; kind {
	case "text":
		return block.Get("text").Str
	case "resource":
		return cmp.Or(block.Get("resource.text").Str, block.Get("resource.uri").Str)
	case "resource_link":
		return block.Get("uri").Str
	case "image", "audio":
		return "(" + kind + ")"
	}
	return ""
}

func readCommands(list gjson.Result) Commands {
	commands := Commands{}
	for _, item := range list.Array() {
		commands = append(commands, Command{
			Name: strings.TrimPrefix(item.Get("name").Str, "/"), Description: item.Get("description").Str, Hint: item.Get("input.hint").Str,
		})
	}
	return commands
}

// first returns the first of the gjson paths that has a value.
func first(in gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := in.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}
