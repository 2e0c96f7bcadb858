package agents_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"lanehand/agents"
	"lanehand/agents/agenttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"scripted-agent": agenttest.Main,
		"host":           host,
		"greeter": func() {
			_ = greeter(strings.Join(os.Args[1:], "")+os.Getenv("LANEHAND_TOKEN")).Run(context.Background(), &mcp.StdioTransport{})
		},
	})
}

// host stands for Lanehand in a test that kills it: it runs one turn of the agent in its arguments.
func host() {
	profile, _ := agents.Resolve("mine", os.Args[1:])
	dir, _ := os.Getwd()
	_, _ = os.WriteFile("new-pid", fmt.Append(nil, os.Getpid()), 0o600), os.Rename("new-pid", "host-pid")
	ctx := context.Background()
	if agent, err := agents.Start(ctx, agents.Launch{Profile: profile, Dir: dir}); err == nil && agent.NewSession(ctx, nil) == nil {
		_, _ = agent.Prompt(ctx, agents.Prompt{})
	}
}

// recorder is a handler that keeps what it gets. With no permit function it allows everything.
type recorder struct {
	permit func(context.Context, agents.Permission) agents.Decision
	watch  func(agents.Event)
	// reply answers questions, which are declined without it.
	reply func(agents.Question) string

	mu       sync.Mutex
	events   []agents.Event
	requests []agents.Permission
}

func (r *recorder) Event(event agents.Event) {
	r.mu.Lock()
	r.events = append(r.events, event)
	r.mu.Unlock()
	if r.watch != nil {
		r.watch(event)
	}
}

func (r *recorder) Permit(ctx context.Context, request agents.Permission) agents.Decision {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	if r.permit == nil {
		return agents.Allow
	}
	return r.permit(ctx, request)
}

func (r *recorder) Ask(_ context.Context, question agents.Question) string {
	if r.reply == nil {
		return ""
	}
	return r.reply(question)
}

func deny(context.Context, agents.Permission) agents.Decision { return agents.Deny }

func eventsOf[E agents.Event](r *recorder) (found []E) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, event := range r.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func lastOf[E agents.Event](r *recorder) (last E) {
	if all := eventsOf[E](r); len(all) > 0 {
		return all[len(all)-1]
	}
	return last
}

func (r *recorder) text() string {
	var text strings.Builder
	for _, piece := range eventsOf[agents.Text](r) {
		text.WriteString(string(piece))
	}
	return text.String()
}

// scripted launches the scripted agent under the named profile, in a folder whose name needs quoting.
func scripted(t testing.TB, name, script string) agents.Launch {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my café & co")
	path := filepath.Join(dir, "the script")
	writeFile(t, path, script)
	profile, err := agents.Resolve(name, []string{"scripted-agent", path})
	must(t, err)
	launch := agents.Launch{Profile: profile, Dir: dir}
	launch.Env = launch.Env.With("TMPDIR="+dir, "HOME="+dir, "XDG_DATA_HOME=", "XDG_CONFIG_HOME=")
	return launch
}

func start(t testing.TB, launch agents.Launch) *agents.Agent {
	t.Helper()
	agent, err := agents.Start(t.Context(), launch)
	must(t, err)
	t.Cleanup(agent.Close)
	return agent
}

func open(t testing.TB, launch agents.Launch, servers ...agents.MCPServer) *agents.Agent {
	t.Helper()
	agent := start(t, launch)
	must(t, agent.NewSession(t.Context(), servers))
	return agent
}

// play runs one turn, which must not fail.
func play(t testing.TB, agent *agents.Agent, r *recorder, prompt string) agents.Result {
	t.Helper()
	agent.Attach(r)
	result, err := agent.Prompt(t.Context(), agents.Prompt{Text: prompt})
	must(t, err)
	return result
}

// answer runs one turn and returns what the agent said.
func answer(t testing.TB, agent *agents.Agent, prompt string) string {
	t.Helper()
	r := &recorder{}
	play(t, agent, r, prompt)
	return r.text()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func failsWith(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("want %q, got: %v", kind, err)
	}
	contains(t, err.Error(), parts...)
}

// patience only keeps a broken test from hanging.
const patience = 90 * time.Second

func waitUntil(t testing.TB, holds func() bool) bool {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Error("what the test waits for did not happen")
			return false
		}
	}
	return true
}

func greeter(suffix string) *mcp.Server {
	type input struct {
		Name string `json:"name"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "lanehand", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet", Description: "Greets."}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello " + in.Name + suffix}}}, nil, nil
	})
	return server
}

// serveTools serves the tool greet, over HTTP to those who have the token and over stdio.
func serveTools(t testing.TB) agents.MCPServer {
	const token = "a-made-up-token"
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return greeter("") }, &mcp.StreamableHTTPOptions{Stateless: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		tools.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return agents.MCPServer{Name: "lanehand", URL: server.URL, Token: token, Command: []string{"greeter"}, Env: []string{"LANEHAND_TOKEN= over stdio"}}
}
