package agents

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// todosOf returns the list that a call of the agent's todo tool sets, or nil for any other call.
func (t Tools) todosOf(c ToolCall) Todos {
	if t.Todo == "" || c.Name != t.Todo || c.Status == Failed {
		return nil
	}
	switch list := first(gjson.ParseBytes(c.Input), "todos", "content"); {
	case list.IsArray():
		return readTodos(list.Array())
	case list.Type == gjson.String:
		return readChecklist(list.Str)
	}
	return nil
}

// recordedTodos runs at whatever follows a call of the todo tool, since the agent reports a call before it records it.
func (a *Agent) recordedTodos() []Event {
	if !a.session.todosUnread {
		return nil
	}
	a.session.todosUnread = false
	id, tools := string(a.session.id), a.profile.Tools
	files, _ := filepath.Glob(Expand(strings.Replace(tools.TodoRecord, "{id}", id[:min(len(id), 8)], 1), a.launch.Env))
	for _, file := range slices.Backward(files) {
		record, _ := os.ReadFile(file)
		for _, line := range slices.Backward(bytes.Split(record, []byte("\n"))) {
			if lists := gjson.GetBytes(line, `toolCalls.#(name=="`+tools.Todo+`")#.args.todos`).Array(); len(lists) > 0 {
				return []Event{readTodos(lists[len(lists)-1].Array())}
			}
		}
	}
	return nil
}

func readTodos(items []gjson.Result) Todos {
	todos := Todos{}
	for _, item := range items {
		status := Status(item.Get("status").Str)
		if !slices.Contains([]Status{InProgress, Completed, Cancelled}, status) {
			status = Pending
		}
		todos = append(todos, Todo{Text: first(item, "content", "description").Str, Status: status})
	}
	return todos
}

var checklistItem = regexp.MustCompile(`(?m)^\s*[-*] \[([ xX])\] +(.*\S)`)

// readChecklist reads a Markdown task list, which has no mark for the step under way.
func readChecklist(text string) Todos {
	todos := Todos{}
	for _, item := range checklistItem.FindAllStringSubmatch(text, -1) {
		todo := Todo{Text: item[2], Status: Completed}
		if item[1] == " " {
			todo.Status = Pending
		}
		todos = append(todos, todo)
	}
	return todos
}
