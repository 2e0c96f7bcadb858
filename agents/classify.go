package agents

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// Tools says how to read one agent's tool calls.
type Tools struct {
	// Name is the gjson path of the tool's name in a call's first update, if that is not "name".
	// NamePattern, if set, must match what is there, and its group is the name.
	Name        string
	NamePattern Pattern `toml:"name_pattern"`
	// Kinds gives the kinds of tools that the agent does not label.
	Kinds map[string]Kind
	// Command is the gjson path of a shell command in an update, if that is not among its arguments.
	Command string
	// MCP is the agent's name for a tool of an MCP server, with {server} and {tool} in it.
	MCP string
	// Wrapped is for an agent that has one tool for all MCP calls.
	Wrapped Wrapped
	// Before and After list the arguments that hold an edit's old and new text, for an agent that sends no diffs.
	Before, After []string
	// Todo is the tool that sets the todo list, for an agent that sends no plan updates. It runs unasked.
	Todo string
	// TodoRecord is for an agent that does not show that tool's arguments either: a glob of the file in which it
	// records its calls, with {id} for the first eight characters of the session's id.
	TodoRecord string `toml:"todo_record"`
}

// Wrapped holds gjson paths into an update: of what marks an MCP call, and of its parts.
type Wrapped struct{ Mark, Server, Tool, Input string }

// kinds maps ACP's kinds to ours.
var kinds = map[string]Kind{
	"read": KindRead, "search": KindRead, "edit": KindEdit, "delete": KindEdit, "move": KindEdit,
	"execute": KindExecute, "fetch": KindFetch, "switch_mode": KindSwitchMode,
}

// nameOf reads the tool's name from the first that we hear of a call.
func (t Tools) nameOf(update gjson.Result) string {
	name := update.Get(t.Name).Str
	// Copilot titles some calls with the model's own description, which must not pass for a tool's name.
	if described := update.Get("rawInput.description"); described.Exists() && strings.Contains(described.Str, name) {
		return ""
	}
	if t.NamePattern == nil {
		return name
	}
	if match := t.NamePattern.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// classify works out what a call does, given the latest update of it.
func (a *Agent) classify(c *call, update gjson.Result) {
	tools := a.profile.Tools
	if wrapped := tools.Wrapped; wrapped.Mark != "" && update.Get(wrapped.Mark).Exists() {
		c.Server, c.Tool = update.Get(wrapped.Server).Str, update.Get(wrapped.Tool).Str
		c.Input = json.RawMessage(cmp.Or(update.Get(wrapped.Input).Raw, "{}"))
	}
	if match := a.session.mcpName.FindStringSubmatch(c.Name); match != nil {
		c.Server, c.Tool = match[1], match[2]
	}
	c.Kind = cmp.Or(tools.Kinds[c.Name], kinds[c.labelled], KindOther)
	if c.Server != "" {
		c.Kind = KindMCP
	}
	input := gjson.ParseBytes(c.Input)
	if after := first(input, tools.After...); c.Kind == KindEdit && after.Exists() {
		path := a.absolute(first(input, a.profile.Permissions.PathKeys...).Str)
		c.Diffs = []Diff{{Path: path, Old: first(input, tools.Before...).Str, New: after.Str}}
	}
	if c.Kind == KindExecute {
		c.Command = cmp.Or(commandText(first(input, "command", "cmd", "CommandLine")), update.Get(tools.Command).Str, c.Command)
	}
}

// commandText gives a command, which may come as an argv list, as a shell would need it.
func commandText(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	var words []string
	for _, word := range command.Array() {
		quoted, err := syntax.Quote(word.Str, syntax.LangBash)
		if err != nil {
			return ""
		}
		words = append(words, quoted)
	}
	return strings.Join(words, " ")
}

// mcpPattern matches only the servers that we gave, since several agents join server and tool ambiguously.
func (t Tools) mcpPattern(servers []MCPServer) *regexp.Regexp {
	const nothing = `\b\B`
	names := []string{nothing}
	for _, server := range servers {
		names = append(names, regexp.QuoteMeta(server.Name))
	}
	pattern := strings.NewReplacer(`\{server\}`, "("+strings.Join(names, "|")+")", `\{tool\}`, `([\w.-]+)`).Replace(regexp.QuoteMeta(t.MCP))
	return regexp.MustCompile("^" + pattern + "$")
}
