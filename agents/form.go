package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lanehand/agents/internal/wire"
)

// Question is one that the agent puts to the user in the middle of a turn. A form is asked one field at a time.
type Question struct {
	Text string
	// Choices are the answers on offer, if any. Several is true if more than one may be given, between commas.
	Choices []Choice
	Several bool

	// key names its field, and kind is that field's JSON type. note names the field for the user's own words, if there is one.
	key, kind, note string
}

// Check says why a text cannot answer the question, or returns nil.
func (q Question) Check(answer string) error { return q.fill(map[string]any{}, answer) }

// fill puts an answer into a form's content.
func (q Question) fill(content map[string]any, answer string) (err error) {
	picked, exact := q.pick(answer)
	switch {
	case q.kind == "integer":
		content[q.key], err = strconv.Atoi(answer)
	case q.kind == "number":
		content[q.key], err = strconv.ParseFloat(answer, 64)
	case len(q.Choices) == 0:
		content[q.key] = answer
	case !exact && q.note != "":
		content[q.note] = answer
	case !exact:
		return errors.New("the answer must be one of the choices")
	case q.kind == "boolean":
		content[q.key] = picked[0] == "true"
	case q.Several:
		content[q.key] = picked
	default:
		content[q.key] = picked[0]
	}
	if err != nil {
		return fmt.Errorf("the answer must be a JSON %s", q.kind)
	}
	return nil
}

// pick returns the ids of the choices that an answer names, and whether it says nothing else.
func (q Question) pick(answer string) (ids []string, exact bool) {
	find := func(name string) int {
		return slices.IndexFunc(q.Choices, func(c Choice) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
	}
	names := []string{answer}
	if q.Several && find(answer) < 0 {
		names = strings.Split(answer, ",")
	}
	for _, name := range names {
		at := find(name)
		if at < 0 {
			return nil, false
		}
		ids = append(ids, q.Choices[at].ID)
	}
	return ids, true
}

// elicit answers a request for a form.
func (a *Agent) elicit(m wire.Message) {
	a.mu.Lock()
	handler, t := a.handler, cmp.Or(a.turn, a.afterwards)
	a.mu.Unlock()
	go func() {
		reply := map[string]any{"action": "cancel"}
		if handler != nil && t != nil && m.Params.Get("mode").Str == "form" {
			reply = fillForm(t.ctx, handler, readForm(m.Params))
		}
		a.conn.Answer(m, reply)
	}()
}

func fillForm(ctx context.Context, handler Handler, questions []Question) map[string]any {
	content := map[string]any{}
	for _, q := range questions {
		answer := handler.Ask(ctx, q)
		if ctx.Err() != nil {
			return map[string]any{"action": "cancel"}
		}
		if answer == "" || q.fill(content, answer) != nil {
			break
		}
	}
	if len(content) == 0 {
		return map[string]any{"action": "decline"}
	}
	// A form with no fields only asks for consent.
	delete(content, "")
	return map[string]any{"action": "accept", "content": content}
}

var yesOrNo = []Choice{{ID: "true", Name: "Yes"}, {ID: "false", Name: "No"}}

func readForm(request gjson.Result) (questions []Question) {
	message := request.Get("message").Str
	for key, field := range request.Get("requestedSchema.properties").ForEach {
		q := Question{key: key.Str, kind: field.Get("type").Str, Choices: choicesOf(field)}
		q.Several = q.kind == "array"
		// Claude Code and Codex both follow a choice with a field for other words, which they name after it.
		if last := len(questions) - 1; last >= 0 && len(q.Choices) == 0 && len(questions[last].Choices) > 0 &&
			strings.HasPrefix(q.key, questions[last].key+"_") {
			questions[last].note = q.key
			continue
		}
		lines := []string{message, field.Get("title").Str, field.Get("description").Str}
		q.Text = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
		questions = append(questions, q)
	}
	if len(questions) == 0 {
		return []Question{{Text: message, Choices: yesOrNo[:1]}}
	}
	return questions
}

func choicesOf(field gjson.Result) (choices []Choice) {
	if field.Get("type").Str == "boolean" {
		return yesOrNo
	}
	for _, option := range first(field, "oneOf", "enum", "items.anyOf", "items.enum").Array() {
		id := cmp.Or(option.Get("const").Str, option.Str)
		choices = append(choices, Choice{ID: id, Name: cmp.Or(option.Get("title").Str, id), Description: option.Get("description").Str})
	}
	return choices
}
