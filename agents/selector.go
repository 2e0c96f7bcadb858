package agents

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Choice is one of the models, or of the values of another setting, that an agent offers.
type Choice struct{ ID, Name, Description string }

// selector is a setting with a list of values. Agents offer modes and models as config options, through older
// methods of their own, or both.
type selector struct {
	current string
	choices []Choice
	// method sets it, with the value under the key param. A config option also has an id.
	method, param, option string
}

// find returns the first of the wanted values that is on offer. Some agents' ids are URLs ending in #NAME.
func (s selector) find(wanted ...string) (string, bool) {
	for _, want := range wanted {
		for _, choice := range s.choices {
			if choice.ID == want || strings.HasSuffix(choice.ID, "#"+want) {
				return choice.ID, true
			}
		}
	}
	return "", false
}

func (s *session) readSelectors(reply gjson.Result) {
	if modes := reply.Get("modes"); modes.IsObject() {
		s.modes = selector{
			method: acp.AgentMethodSessionSetMode, param: "modeId",
			current: modes.Get("currentModeId").Str, choices: readChoices(modes.Get("availableModes"), "id"),
		}
	}
	if models := reply.Get("models"); models.IsObject() {
		s.models = selector{
			method: "session/set_model", param: "modelId",
			current: models.Get("currentModelId").Str, choices: readChoices(models.Get("availableModels"), "modelId"),
		}
	}
	if s.options == nil {
		s.options = map[string]selector{}
	}
	for _, option := range reply.Get("configOptions").Array() {
		read := selector{
			method: acp.AgentMethodSessionSetConfigOption, param: "value", option: option.Get("id").Str,
			current: option.Get("currentValue").String(), choices: readChoices(option.Get("options"), "value"),
		}
		s.options[read.option] = read
		switch read.option {
		case "mode":
			s.modes = read
		case "model":
			s.models = read
		}
	}
}

func readChoices(list gjson.Result, key string) (choices []Choice) {
	for _, item := range list.Array() {
		if group := item.Get("options"); group.IsArray() {
			choices = append(choices, readChoices(group, key)...)
			continue
		}
		id := item.Get(key).Str
		choices = append(choices, Choice{ID: id, Name: cmp.Or(item.Get("name").Str, id), Description: item.Get("description").Str})
	}
	return choices
}

func (a *Agent) choose(ctx context.Context, s selector, value string) error {
	params := map[string]string{"sessionId": a.SessionID(), s.param: value}
	if s.option != "" {
		params["configId"] = s.option
	}
	reply, err := a.call(ctx, s.method, params)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, known := range []*selector{&a.session.modes, &a.session.models} {
		if known.method == s.method && known.option == s.option {
			known.current = value
		}
	}
	a.session.readSelectors(reply)
	return nil
}

// Models lists the models that the agent offers, and the id of the one in use. Both may be empty.
func (a *Agent) Models() (models []Choice, current string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.session.models.choices), a.session.models.current
}

// SetModel picks one of Models by its id.
func (a *Agent) SetModel(ctx context.Context, id string) error {
	a.mu.Lock()
	models := a.session.models
	a.mu.Unlock()
	if _, ok := models.find(id); ok {
		return a.choose(ctx, models, id)
	}
	ids := make([]string, len(models.choices))
	for i, model := range models.choices {
		ids[i] = model.ID
	}
	return a.profile.failure(ErrUnsupported, fmt.Sprintf("has no model %q; it offers %s", id, cmp.Or(strings.Join(ids, ", "), "no choice of model")))
}
