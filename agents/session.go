package agents

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// session is what we know of the agent's conversation. Agent.mu guards it.
type session struct {
	id      acp.SessionId
	servers []MCPServer
	// mcpName recognizes the agent's names for the tools of servers.
	mcpName *regexp.Regexp
	// replaying lasts from a reload to the next prompt, since not every agent finishes its replay before it answers.
	replaying bool
	stance    Stance
	// settled is false while the agent may be in another mode than the stance's.
	settled bool
	// unjudged is true once the agent has said that its judge cannot work.
	unjudged bool
	modes    selector
	models   selector
	options  map[string]selector
	commands Commands
	calls    map[string]*call
	// left are the calls that were open when the last turn ended. A command in the background reports later.
	left map[string]*call
	// todosUnread is true from a call of the todo tool until its record has been read.
	todosUnread bool
	// todos is the list so far, for an agent that sends only changes.
	todos []gjson.Result
	meter meter
	// cursor marks the end of the conversation, if the agent has named it since the last prompt.
	cursor string
}

// MCPServer is a server whose tools the agent gets: at URL if it speaks HTTP, and otherwise through Command.
type MCPServer struct {
	Name string
	URL  string
	// Token is sent to URL as "Authorization: Bearer TOKEN".
	Token   string
	Command []string
	// Env holds NAME=value entries for Command.
	Env []string
}

// NewSession starts a conversation, in the Asking stance.
func (a *Agent) NewSession(ctx context.Context, servers []MCPServer) error {
	return a.create(ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{
		Cwd: a.launch.Dir, McpServers: a.prepare("", servers), Meta: a.profile.meta(),
	})
}

// ForkSession starts a conversation that has an earlier one's history up to a cursor, from Result. The earlier one stays
// as it is. If the agent cannot, the error is ErrReload.
func (a *Agent) ForkSession(ctx context.Context, id, cursor string, servers []MCPServer) error {
	return a.asReload(a.create(ctx, acp.AgentMethodSessionFork, map[string]any{
		"sessionId": id, "cursorId": cursor, "cwd": a.launch.Dir, "mcpServers": a.prepare("", servers), "_meta": a.profile.meta(),
	}))
}

func (a *Agent) create(ctx context.Context, method string, params any) error {
	reply, err := a.open(ctx, method, params)
	if err != nil {
		return err
	}
	id := reply.Get("sessionId").Str
	if id == "" {
		return a.failure(ErrFailed, "started a session with no id")
	}
	return a.opened(ctx, id, reply)
}

func (a *Agent) asReload(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && errors.Is(err, ErrFailed) {
		return a.failure(ErrReload, "could not reload the conversation: it "+failure.Cause)
	}
	return err
}

// LoadSession goes on with an earlier conversation, in the Asking stance. Its history raises no events.
// If the agent no longer has it, the error is ErrReload.
func (a *Agent) LoadSession(ctx context.Context, id string, servers []MCPServer) error {
	if !a.CanLoad() {
		return a.failure(ErrReload, "cannot reload conversations")
	}
	reply, err := a.open(ctx, acp.AgentMethodSessionLoad, acp.LoadSessionRequest{
		SessionId: acp.SessionId(id), Cwd: a.launch.Dir, McpServers: a.prepare(id, servers), Meta: a.profile.meta(),
	})
	if err != nil {
		return a.asReload(err)
	}
	return a.opened(ctx, id, reply)
}

// open asks for a session. An agent that has a key but must be told to use it is told so, once.
func (a *Agent) open(ctx context.Context, method string, params any) (gjson.Result, error) {
	reply, err := a.call(ctx, method, params)
	if !errors.Is(err, ErrSignedOut) || a.profile.Key.Method == "" || a.launch.Env.Get(a.profile.Key.Variable) == "" {
		return reply, err
	}
	if _, err := a.call(ctx, acp.AgentMethodAuthenticate, acp.AuthenticateRequest{MethodId: acp.AuthMethodId(a.profile.Key.Method)}); err != nil {
		return reply, err
	}
	return a.call(ctx, method, params)
}

func (p Profile) meta() (meta acp.Meta) {
	_ = json.Unmarshal([]byte(p.SessionMeta), &meta)
	return meta
}

// SessionID is the agent's id for the conversation, to keep for LoadSession. Some agents keep a conversation only
// from its first prompt on.
func (a *Agent) SessionID() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return string(a.session.id)
}

// prepare resets the session for a new conversation or, given its id, an earlier one.
func (a *Agent) prepare(earlier string, servers []MCPServer) []acp.McpServer {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.session = session{
		servers: servers, mcpName: a.profile.Tools.mcpPattern(servers), replaying: earlier != "", calls: map[string]*call{},
	}
	if earlier == "" {
		a.session.meter.costBefore = new(0.0)
	}
	offered := []acp.McpServer{}
	for _, server := range servers {
		switch {
		case server.URL != "" && !a.profile.PrefersStdio && a.hello.Get("agentCapabilities.mcpCapabilities.http").Bool():
			offered = append(offered, server.overHTTP())
		case len(server.Command) > 0:
			offered = append(offered, server.overStdio())
		}
	}
	return offered
}

func (a *Agent) opened(ctx context.Context, id string, reply gjson.Result) error {
	a.mu.Lock()
	a.session.id = acp.SessionId(id)
	a.session.readSelectors(reply)
	a.mu.Unlock()
	return a.SetStance(ctx, Asking)
}

func (s MCPServer) overHTTP() acp.McpServer {
	headers := []acp.HttpHeader{}
	if s.Token != "" {
		headers = append(headers, acp.HttpHeader{Name: "Authorization", Value: "Bearer " + s.Token})
	}
	return acp.McpServer{Http: &acp.McpServerHttpInline{Type: "http", Name: s.Name, Url: s.URL, Headers: headers}}
}

func (s MCPServer) overStdio() acp.McpServer {
	env := []acp.EnvVariable{}
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		env = append(env, acp.EnvVariable{Name: name, Value: value})
	}
	return acp.McpServer{Stdio: &acp.McpServerStdio{Name: s.Name, Command: s.Command[0], Args: s.Command[1:], Env: env}}
}

// Commands lists the slash commands that the agent has announced.
func (a *Agent) Commands() Commands {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.session.commands
}
