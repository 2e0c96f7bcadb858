package agents

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// call is a tool call together with what merging the next update needs.
type call struct {
	ToolCall
	// labelled is the kind that the agent gave.
	labelled string
	streamed strings.Builder
}

// mergeCall folds an update, or the call in a permission request, into what is known under its id.
func (a *Agent) mergeCall(update gjson.Result) *call {
	id := update.Get("toolCallId").Str
	c := cmp.Or(a.session.calls[id], a.session.left[id])
	if c == nil {
		c = &call{ToolCall: ToolCall{ID: id, Name: a.profile.Tools.nameOf(update), Status: Pending}}
	}
	a.session.calls[id] = c
	c.Name = cmp.Or(c.Name, update.Get("name").Str)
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
	a.classify(c, update)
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
			texts = append(texts, unfence(blockText(block)))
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
	if code := first(update, "_meta.terminal_exit.exit_code", "rawOutput.exit_code", "rawOutput.metadata.exit"); code.Type == gjson.Number {
		c.ExitCode = new(int(code.Int()))
	}
}

func rawText(output gjson.Result) string {
	if text := first(output, "output", "result.content.0.text", "error.message", "content"); text.Type == gjson.String {
		return text.Str
	}
	return output.String()
}

var fenced = regexp.MustCompile("(?s)^```+\\w*\n(.*)\n```+\\s*$")

// unfence undoes the Markdown that some agents put around output, which we show as plain text.
func unfence(text string) string {
	if match := fenced.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return text
}
