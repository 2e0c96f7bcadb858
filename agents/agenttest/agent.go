package agenttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"lanehand/agents/agenttest/internal/script"
	"lanehand/agents/internal/wire"
)

// Main is the scripted agent. It serves ACP on standard input and output, following the script named in os.Args.
func Main() {
	if len(os.Args) != 2 {
		exit(step{Rest: "2 usage: scripted-agent SCRIPT"})
	}
	path, _ := filepath.Abs(os.Args[1])
	s, err := readScript(path)
	if err != nil {
		exit(step{Rest: "2 " + err.Error()})
	}
	if setting, ok := s.Setting("exit"); ok {
		exit(setting)
	}
	a := &agent{conn: wire.New(os.Stdout), path: path, cancel: func() {}}
	_ = a.conn.Serve(os.Stdin, a.receive)
}

func exit(s step) {
	code, rest := s.Shift()
	status, _ := strconv.Atoi(code)
	fmt.Fprintln(os.Stderr, rest.Text())
	os.Exit(status)
}

// object is a JSON object. Plain maps keep the agent's messages independent of the types that read them.
type object = map[string]any

// agent answers each request on a goroutine of its own.
type agent struct {
	conn *wire.Conn
	path string

	mu      sync.Mutex
	cancel  func()
	session conversation
}

func (a *agent) receive(m wire.Message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ctx := context.Background()
	switch {
	case m.Method == acp.AgentMethodSessionCancel:
		a.cancel()
		return
	case m.ID == nil:
		return
	case m.Method == acp.AgentMethodSessionPrompt:
		ctx, a.cancel = context.WithCancel(ctx)
	}
	go func() {
		result, err := a.answer(ctx, m.Method, m.Params)
		if err == nil {
			a.conn.Answer(m, result)
			return
		}
		refusal, ok := errors.AsType[*acp.RequestError](err)
		if !ok {
			refusal = &acp.RequestError{Code: -32603, Message: err.Error()}
		}
		a.conn.Refuse(m, refusal)
	}()
}

func (a *agent) answer(ctx context.Context, method string, params gjson.Result) (object, error) {
	s, err := readScript(a.path)
	if err != nil {
		return nil, err
	}
	switch method {
	case acp.AgentMethodInitialize:
		return hello(s), nil
	case acp.AgentMethodAuthenticate:
		credential, _ := s.Setting("need-auth")
		return object{}, os.WriteFile(credential.Text(), nil, 0o600)
	case "_session/steering":
		return a.steer(promptText(params.Get("prompt")))
	case acp.AgentMethodSessionNew, acp.AgentMethodSessionLoad, acp.AgentMethodSessionFork:
		return a.open(s, params)
	case acp.AgentMethodSessionSetMode:
		a.change(func(c *conversation) { c.mode = params.Get("modeId").Str })
		return object{}, nil
	case acp.AgentMethodSessionSetConfigOption:
		a.change(func(c *conversation) { c.model = params.Get("value").Str })
		return object{"configOptions": a.current().options(s)}, nil
	case acp.AgentMethodSessionPrompt:
		return a.prompt(ctx, s, promptText(params.Get("prompt")))
	}
	return nil, acp.NewMethodNotFound(method)
}

func hello(s script.Script) object {
	_, noHTTP := s.Setting("no-http")
	_, steering := s.Setting("steering")
	methods := []object{}
	if _, ok := s.Setting("need-auth"); ok {
		methods = append(methods, object{"id": "scripted", "name": "Scripted sign-in"})
	}
	return object{
		"protocolVersion": 1, "authMethods": methods, "_meta": object{"steering": object{"supported": steering}},
		"agentInfo": object{"name": "scripted-agent", "version": "1.0.0"},
		"agentCapabilities": object{
			"loadSession": true, "mcpCapabilities": object{"http": !noHTTP}, "promptCapabilities": object{"embeddedContext": true, "image": true},
		},
	}
}

func promptText(blocks gjson.Result) string {
	var parts []string
	for _, block := range blocks.Array() {
		for _, key := range []string{"text", "uri", "mimeType", "resource.uri", "resource.text"} {
			if part := block.Get(key); part.Exists() {
				parts = append(parts, part.Str)
			}
		}
	}
	return strings.Join(parts, "\n")
}

func (a *agent) update(kind string, fields object) {
	fields["sessionUpdate"] = kind
	a.send(fields)
}

func (a *agent) send(update any) {
	_ = a.conn.Notify(context.Background(), acp.ClientMethodSessionUpdate, object{"sessionId": a.current().id, "update": update})
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func (a *agent) sayPart(text string) {
	a.update("agent_message_chunk", object{"content": textBlock(text)})
}

func (a *agent) say(text string) { a.sayPart(text + "\n") }
