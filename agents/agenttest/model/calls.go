package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"lanehand/agents/agenttest/internal/script"
)

// call is a call of one of the agent's tools. Input is JSON, or for Codex's patches free text.
type call struct{ name, input string }

// arguments is what the templates in agents.toml see.
type arguments struct {
	Path, Old, New string
	Command        string
	Server, Tool   string
	JSON           string
	Todos          []script.Todo
	// First is the first argument, and Others the rest.
	First  string
	Others []string
}

// calls returns the calls that a step stands for on this agent; none for a step such as say.
func (a agent) calls(step script.Step, resolve func(string) string) (calls []call, err error) {
	first, rest := step.Shift()
	args := arguments{Path: resolve(first), New: rest.Text(), Command: step.Text(), JSON: cmp.Or(rest.Rest, "{}"), Todos: step.Todos()}
	args.First, args.Others = first, rest.Words()
	source := a.Steps[step.Verb]
	switch step.Verb {
	case "tool":
		return []call{{first, args.JSON}}, nil
	case "edit":
		args.Old, rest = rest.Shift()
		args.New = rest.Text()
		source = a.Steps["read"] + "\n" + source
	case "mcp":
		args.Server, args.Tool = "lanehand", first
		if server, tool, ok := strings.Cut(first, "/"); ok {
			args.Server, args.Tool = server, tool
		}
	}
	text, err := render(source, args)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", step.Verb, step.Rest, err)
	}
	for line := range strings.Lines(text) {
		if name, input, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			calls = append(calls, call{name, input})
		}
	}
	return calls, nil
}

func render(source string, data any) (string, error) {
	parsed, err := template.New("").Delims("<", ">").Funcs(template.FuncMap{"json": toJSON, "marked": marked, "checklist": checklist}).Parse(source)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, data)
	return text.String(), err
}

// marked puts a patch's mark before each line.
func marked(mark, text string) (lines string) {
	for line := range strings.Lines(text) {
		lines += mark + strings.TrimSuffix(line, "\n") + "\n"
	}
	return lines
}

func checklist(todos []script.Todo) (lines string) {
	for _, todo := range todos {
		box := " "
		if todo.Status == "completed" {
			box = "x"
		}
		lines += "- [" + box + "] " + todo.Content + "\n"
	}
	return lines
}

// searchFirst returns the search that a model would have to make before a call, or else the call.
func (a agent) searchFirst(next call, c conversation) call {
	made := textsOf(c.items, toolCall)
	justSearched := len(made) > 0 && made[len(made)-1] == a.Search
	if justSearched || slices.Contains(c.tools, next.name) || !slices.Contains(c.tools, a.Search) {
		return next
	}
	return call{a.Search, toJSON(object{"query": "select:" + next.name})}
}
