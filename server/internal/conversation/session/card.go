package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"go.lsp.dev/uri"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
)

// cards shows the tool calls of one prompt.
type cards struct {
	// root is the checkout, the only place where an edit's file is read.
	root string
	// diffs has each edit as it was first shown, which is before the file has changed.
	diffs sync.Map
}

func (c *cards) of(call agents.ToolCall) ext.ToolCall {
	card := ext.ToolCall{
		Name: cmp.Or(call.Tool, call.Name, string(call.Kind)), Title: cmp.Or(call.Title, call.Command, call.Name), Kind: string(call.Kind),
		Status: cmp.Or(toolStatuses[call.Status], ext.ToolPending), Output: call.Output, ExitCode: call.ExitCode,
	}
	var input bytes.Buffer
	if json.Indent(&input, call.Input, "", "  ") == nil && input.String() != "{}" {
		card.Input = input.String()
	}
	for _, diff := range call.Diffs {
		card.Diffs = append(card.Diffs, c.diff(call.ID, diff))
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

// maxDiffedBytes keeps a diff for display from holding up the stream.
const maxDiffedBytes = 1 << 20

func (c *cards) diff(call string, edit agents.Diff) ext.FileDiff {
	if len(edit.Old)+len(edit.New) > maxDiffedBytes {
		return ext.FileDiff{Path: edit.Path, Patch: "(too long to show here)"}
	}
	key := [...]any{call, edit}
	if shown, known := c.diffs.Load(key); known {
		return shown.(ext.FileDiff)
	}
	shown := review.Preview(c.read(edit.Path), edit.Old, edit.New)
	shown.Path = edit.Path
	c.diffs.Store(key, shown)
	return shown
}

// read returns "" for whatever is not a small, plain file of the checkout.
func (c *cards) read(path string) string {
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return ""
	}
	defer root.Close()
	name, _ := filepath.Rel(c.root, path)
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxDiffedBytes {
		return ""
	}
	text, _ := root.ReadFile(name)
	return string(text)
}
