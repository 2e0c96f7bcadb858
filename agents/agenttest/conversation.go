package agenttest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"lanehand/agents/agenttest/internal/script"
)

// conversation is the one session of a scripted agent. Like real agents, it forgets its mode on reload.
type conversation struct {
	id, dir     string
	mode, model string
	servers     gjson.Result
	prompts     []string
	dollars     float64
	working     bool
}

func (a *agent) current() conversation {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.session
}

func (a *agent) change(edit func(*conversation)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.session)
}

func (a *agent) open(s script.Script, params gjson.Result) (object, error) {
	if credential, ok := s.Setting("need-auth"); ok && !exists(credential.Text()) {
		return nil, acp.NewAuthRequired(nil)
	}
	c := conversation{id: params.Get("sessionId").Str, dir: params.Get("cwd").Str, servers: params.Get("mcpServers")}
	if c.id == "" {
		c.id = rand.Text()
	} else if err := c.load(s); err != nil {
		return nil, err
	}
	replayed := c.prompts
	if cursor := params.Get("cursorId"); cursor.Exists() {
		c.id, c.prompts, replayed = rand.Text(), c.prompts[:cursor.Int()], nil
	}
	reply := object{"sessionId": c.id}
	modes := []string{"auto", "default", "plan", "bypassPermissions"}
	if setting, ok := s.Setting("modes"); ok {
		modes = setting.Words()
	}
	if len(modes) > 0 {
		c.mode = modes[0]
		reply["modes"] = object{"currentModeId": c.mode, "availableModes": choices(modes, "id")}
	}
	if setting, ok := s.Setting("models"); ok {
		c.model, _ = setting.Shift()
		reply["configOptions"] = c.options(s)
	}
	a.change(func(session *conversation) { *session = c })
	for _, prompt := range replayed {
		a.update("user_message_chunk", object{"content": textBlock(prompt)})
		a.say("A replayed answer.")
	}
	a.announceCommands(s)
	return reply, nil
}

func (a *agent) steer(prompt string) (object, error) {
	outcome := "promptRequired"
	a.change(func(c *conversation) {
		if c.working {
			c.prompts, outcome = append(c.prompts, prompt), "injected"
		}
	})
	return object{"outcome": outcome}, a.current().save()
}

func (a *agent) announceCommands(s script.Script) {
	var commands []object
	for _, setting := range s.Settings {
		if name, rest := setting.Shift(); setting.Verb == "command" {
			commands = append(commands, object{"name": name, "description": rest.Text()})
		}
	}
	if commands != nil {
		a.update("available_commands_update", object{"availableCommands": commands})
	}
}

func (c conversation) options(s script.Script) []object {
	models, _ := s.Setting("models")
	return []object{{
		"id": "model", "name": "Model", "category": "model", "type": "select", "currentValue": c.model, "options": choices(models.Words(), "value"),
	}}
}

func choices(ids []string, key string) (list []object) {
	for _, id := range ids {
		list = append(list, object{key: id, "name": id})
	}
	return list
}

func (c conversation) file() string {
	return filepath.Join(os.TempDir(), "scripted-agent-"+c.id+".json")
}

func (c conversation) save() error {
	saved, _ := json.Marshal([]any{c.prompts, c.dollars})
	return os.WriteFile(c.file(), saved, 0o600)
}

func (c *conversation) load(s script.Script) error {
	saved, err := os.ReadFile(c.file())
	if _, refused := s.Setting("fail-load"); refused || err != nil {
		return errors.New("no such conversation")
	}
	return json.Unmarshal(saved, &[]any{&c.prompts, &c.dollars})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
