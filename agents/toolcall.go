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
	// Name lists the gjson paths at which an update may hold the tool's name.
	Name []string
	// Kinds gives the kinds of tools that the agent labels wrongly or not at all.
	Kinds map[string]Kind
	// MCP is the agent's name for a tool of an MCP server, with {server} and {tool} in it.
	MCP string
	// Todo is the tool that sets the todo list, for an agent that sends no plan updates.
	Todo string
}

// call is a tool call together with what merging the next update needs.
type call struct {
	ToolCall
	// labelled is the kind that the agent gave.
	labelled string
	streamed strings.Builder
}

var kinds = map[string]Kind{
	"read": KindRead, "search": KindRead, "edit": KindEdit, "delete": KindEdit, "move": KindEdit,
	"execute": KindExecute, "fetch": KindFetch, "switch_mode": KindSwitchMode,
}

// mergeCall folds an update, or the call in a permission request, into what is known under its id.
func (a *Agent) mergeCall(update gjson.Result) *call {
	id := update.Get("toolCallId").Str
	c := a.session.calls[id]
	if c == nil {
		c = &call{ToolCall: ToolCall{ID: id, Status: Pending}}
		a.session.calls[id] = c
	}
	c.Name = cmp.Or(c.Name, update.Get("name").Str, first(update, a.profile.Tools.Name...).Str)
	c.Title = cmp.Or(update.Get("title").Str, c.Title)
	c.labelled = cmp.Or(update.Get("kind").Str, c.labelled)
	c.Status = cmp.Or(Status(update.Get("status").Str), c.Status)
	if input := update.Get("rawInput"); input.Type != gjson.Null && (input.Raw != "{}" || c.Input == nil) {
		c.Input = json.RawMessage(input.Raw)
	}
	if locations := update.Get("locations").Array(); len(locations) > 0 {
		c.Locations = nil
		for _, at := range locations {
			c.Locations = append(c.Locations, Location{Path: a.absolute(at.Get("path").Str), Line: int(at.Get("line").Int())})
		}
	}
	a.mergeContent(c, update)
	a.classify(c)
	return c
}

// mergeContent keeps the diffs of an earlier update when a later one has only text, so that a card does not lose them.
func (a *Agent) mergeContent(c *call, update gjson.Result) {
	var texts []string
	var diffs []Diff
	var links []Link
	for _, item := range update.Get("content").Array() {
		switch block := item.Get("content"); {
		case item.Get("type").Str == "diff":
			diffs = append(diffs, Diff{Path: a.absolute(item.Get("path").Str), Old: item.Get("oldText").Str, New: item.Get("newText").Str})
		case block.Get("type").Str == "resource_link":
			links = append(links, Link{Title: first(block, "title", "name").Str, URI: block.Get("uri").Str})
		case block.Exists():
			texts = append(texts, blockText(block))
		}
	}
	if diffs != nil {
		c.Diffs = diffs
	}
	if links != nil {
		c.Links = links
	}
	c.streamed.WriteString(update.Get("_meta.terminal_output_delta.data").Str)
	c.Output = cmp.Or(strings.Join(texts, "\n"), c.streamed.String(), rawText(update.Get("rawOutput")), c.Output)
}

func rawText(output gjson.Result) string {
	if text := first(output, "formatted_output", "output", "result.content.0.text", "content.0.text"); text.Type == gjson.String {
		return text.Str
	}
	return output.String()
}

func (a *Agent) classify(c *call) {
	c.Kind = cmp.Or(a.profile.Tools.Kinds[c.Name], kinds[c.labelled], KindOther)
	if match := a.session.mcpName.FindStringSubmatch(c.Name); match != nil {
		c.Kind, c.Server, c.Tool = KindMCP, match[1], match[2]
	}
	if c.Kind == KindExecute {
		c.Command = commandText(first(gjson.ParseBytes(c.Input), "command", "cmd"))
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
	names := []string{`\b\B`}
	for _, server := range servers {
		names = append(names, regexp.QuoteMeta(server.Name))
	}
	pattern := strings.NewReplacer(`\{server\}`, "("+strings.Join(names, "|")+")", `\{tool\}`, `([\w.-]+)`).Replace(regexp.QuoteMeta(t.MCP))
	return regexp.MustCompile("^" + pattern + "$")
}
