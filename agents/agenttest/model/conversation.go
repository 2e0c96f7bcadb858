package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lanehand/agents/agenttest/internal/script"
)

// conversation is a request, whatever its API.
type conversation struct {
	items []item
	tools []string
}

// item is a piece of text from the user or the model, a call with the tool's name as its text, or a call's result.
type item struct {
	kind itemKind
	text string
}

type itemKind int

const (
	fromUser itemKind = iota
	fromModel
	toolCall
	toolResult
)

// addText takes a message's content, which is a string or a list of parts. Roles other than the two are dropped.
func (c *conversation) addText(role string, content gjson.Result) {
	kind, ok := map[string]itemKind{"user": fromUser, "assistant": fromModel, "model": fromModel}[role]
	for _, text := range texts(content) {
		if ok && text != "" {
			c.add(kind, text)
		}
	}
}

func (c *conversation) add(kind itemKind, text string) { c.items = append(c.items, item{kind, text}) }

func (c *conversation) addResult(content gjson.Result) {
	c.add(toolResult, strings.Join(texts(content), "\n"))
}

func (c *conversation) addTools(names gjson.Result) {
	for _, name := range names.Array() {
		c.tools = append(c.tools, name.Str)
	}
}

func texts(content gjson.Result) (all []string) {
	for _, part := range content.Array() {
		if part.IsObject() {
			part = part.Get("text")
		}
		all = append(all, part.Str)
	}
	return all
}

// currentTurn returns where the last turn starts, and its block. A turn that was cancelled has no closing answer,
// so among the user's texts since the last such answer, the latest one that a block names wins.
func (c conversation) currentTurn(s script.Script) (start, prompt int, block script.Block, err error) {
	for i := 1; i < len(c.items); i++ {
		if c.items[i-1].kind == fromModel && c.items[i].kind == fromUser {
			start = i
		}
	}
	for i, it := range slices.Backward(c.items[start:]) {
		if block, _ := s.BlockFor(it.text); it.kind == fromUser && block.Trigger != "" {
			return start, start + i, block, nil
		}
	}
	block, err = s.BlockFor(strings.Join(textsOf(c.items[start:], fromUser), "\n"))
	return start, start, block, err
}

func textsOf(items []item, kind itemKind) []string {
	found := []string{}
	for _, it := range items {
		if it.kind == kind {
			found = append(found, it.text)
		}
	}
	return found
}
