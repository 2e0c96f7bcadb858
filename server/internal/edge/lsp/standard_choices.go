package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	ext "lanehand/protocol-ext"
)

// choice waits on the user: a question, or the ways on from a review that could not be finished. It is put as a message
// request, and for as long as it is open also as code actions, since Helix has no such requests and anyone can dismiss one.
type choice struct {
	// id is the question's, or the review's.
	id, text string
	// details is all of it, as Markdown.
	details string
	// shown is true if the details are opened unasked, since nobody should allow an edit unseen.
	shown    bool
	options  []titledStep
	ofReview bool
	withdraw context.CancelFunc
}

func (c choice) steps() (steps []titledStep) {
	for _, option := range c.options {
		steps = append(steps, titledStep{option.title + ": " + brief(c.text), option.step})
	}
	return append(steps, titledStep{"Show in full: " + brief(c.text), step{Choice: c.id}})
}

// ask makes the open questions the ones that are offered.
func (v *standard) ask(open []ext.Question) {
	v.withdraw(func(c choice) bool {
		return !c.ofReview && !slices.ContainsFunc(open, func(q ext.Question) bool { return q.ID == c.id })
	})
	for _, q := range open {
		c := choice{id: q.ID, text: q.Text, details: describeQuestion(q), shown: q.Tool != nil && len(q.Tool.Diffs) > 0}
		for _, offered := range q.Choices {
			c.options = append(c.options, titledStep{offered.Name, step{Answer: &ext.Answer{ID: q.ID, Reply: ext.ReplyText, Text: offered.Name}}})
		}
		for _, option := range q.Options {
			title := option.Label
			if len(option.Rules) > 0 {
				title += " (" + strings.Join(option.Rules, ", ") + ")"
			}
			// LSP has no way to ask for text.
			if option.Reply != ext.ReplyText {
				c.options = append(c.options, titledStep{title, step{Answer: &ext.Answer{ID: q.ID, Reply: option.Reply}}})
			}
		}
		v.offer(c)
	}
}

func describeQuestion(q ext.Question) string {
	parts := []string{q.Text, q.Why}
	if q.Tool != nil {
		for _, diff := range q.Tool.Diffs {
			parts = append(parts, diff.Path, indented(diff.Patch))
		}
		parts = append(parts, indented(q.Tool.Input))
	}
	return paragraphs(append(parts, fmt.Sprintf("To answer in your own words: `lanehand answer %s TEXT`", q.ID))...)
}

func (v *standard) offer(c choice) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.ContainsFunc(v.choices, func(other choice) bool { return other.id == c.id }) {
		var ctx context.Context
		ctx, c.withdraw = context.WithCancel(v.ctx)
		v.choices = append(v.choices, c)
		go v.request(ctx, c)
	}
}

func (v *standard) withdraw(settled func(choice) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.choices = slices.DeleteFunc(v.choices, func(c choice) bool {
		if !settled(c) {
			return false
		}
		c.withdraw()
		return true
	})
}

func (v *standard) request(ctx context.Context, c choice) {
	if len(c.options) == 0 {
		v.tell(ext.LevelWarning, fmt.Sprintf("Answer with `lanehand answer %s TEXT`: %s", c.id, brief(c.text)))
		return
	}
	if c.shown {
		v.open(c.id+"-question.md", c.details)
	}
	params := protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: c.text}
	for _, option := range c.options {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: option.title})
	}
	var chosen struct {
		Title string `json:"title"`
	}
	_ = v.server.editor.Call(ctx, protocol.MethodWindowShowMessageRequest, encode(params), &chosen)
	if at := slices.IndexFunc(c.options, func(option titledStep) bool { return option.title == chosen.Title }); at >= 0 {
		v.take(c.options[at].step)
	} else if ctx.Err() == nil {
		v.tell(ext.LevelWarning, "Answer with a code action: "+brief(c.text))
	}
}

func (v *standard) showChoice(id string) error {
	v.mu.Lock()
	choices := slices.Clone(v.choices)
	v.mu.Unlock()
	at := slices.IndexFunc(choices, func(c choice) bool { return c.id == id })
	if at < 0 {
		return ext.Errorf(ext.NotFound, "%s has been answered", id)
	}
	v.open(id+"-question.md", choices[at].details)
	return nil
}
