package agents

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lanehand/agents/internal/wire"
)

// Extension says how to treat a method of an agent's own making.
type Extension struct {
	// Say lists gjson paths of text that belongs in the answer.
	Say []string
	// Todos is the gjson path of a todo list; if the value at Merge is true, it holds only the items that changed.
	Todos, Merge string
	// Reply is the JSON to answer a request with.
	Reply string
}

func (a *Agent) extend(extension Extension, m wire.Message) {
	a.deliver(func() (events []Event) {
		if a.session.replaying {
			return nil
		}
		for _, path := range extension.Say {
			for _, text := range m.Params.Get(path).Array() {
				events = append(events, Text("\n"+strings.TrimSpace(text.Str)+"\n"))
			}
		}
		if list := m.Params.Get(extension.Todos); list.IsArray() {
			if !m.Params.Get(extension.Merge).Bool() {
				a.session.todos = nil
			}
			events = append(events, a.session.mergeTodos(list))
		}
		return events
	})
	if m.ID != nil {
		go a.conn.Answer(m, json.RawMessage(extension.Reply))
	}
}

func (s *session) mergeTodos(changed gjson.Result) Todos {
	for _, item := range changed.Array() {
		at := slices.IndexFunc(s.todos, func(known gjson.Result) bool { return known.Get("id").Raw == item.Get("id").Raw })
		if at < 0 {
			s.todos = append(s.todos, item)
		} else {
			s.todos[at] = item
		}
	}
	return readTodos(s.todos)
}
