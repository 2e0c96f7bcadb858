//go:build e2e && linux

package agents_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lanehand/agents"
	"lanehand/agents/agenttest/model"
	"lanehand/server/proc"
)

const conformanceScript = `
on step-edit
	edit notes.txt old new
on step-shell
	shell echo made > made.txt; echo printed
on step-tool
	mcp greet {"name": "tool"}
	say-result
on step-registered
	mcp elsewhere/greet {"name": "config"}
	say-result
on step-todos
	todos "+look" "fix it"
on step-talk
	say Hello.
on step-deny
	write denied.txt no
on step-pending
	shell touch pending.txt
on step-reloaded
	shell touch reloaded.txt
on step-refused
	fail 401 Incorrect API key provided
on step-hang
	hang
`

// TestE2EConformance holds every installable agent to the same behaviour. Each starts three times: signed out,
// for a conversation, and to reload that conversation.
func TestE2EConformance(t *testing.T) {
	for _, id := range model.Agents {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			t.Run("missing credential", func(t *testing.T) { missingCredential(t, id) })
			c := newConformance(t, id)
			for _, step := range []struct {
				name  string
				check func(*testing.T)
			}{
				{"usage", c.usage}, {"edit", c.edit}, {"shell", c.shell}, {"MCP tool", c.tool}, {"todos", c.todos}, {"registered server", c.registered},
				{"denial", c.denial}, {"cancel", c.cancel}, {"cancel while asking", c.cancelWhileAsking},
				{"stances", c.stances}, {"reload after SIGKILL", c.reload}, {"refused key", c.refusedKey},
			} {
				t.Run(step.name, step.check)
			}
		})
	}
}

type conformance struct {
	id      string
	owner   *testing.T
	launch  agents.Launch
	servers []agents.MCPServer
	model   *model.Server
	agent   *agents.Agent
}

func newConformance(t *testing.T, id string) *conformance {
	root := t.TempDir()
	dir, script := filepath.Join(root, "my project"), filepath.Join(root, "script")
	writeFile(t, script, conformanceScript)
	writeFile(t, filepath.Join(dir, "notes.txt"), "old\n")
	server, err := model.Start(script, dir)
	must(t, err)
	t.Cleanup(server.Close)
	setup, err := model.Configure(id, filepath.Join(root, "home"), server.URL)
	must(t, err)
	profile, _ := agents.Lookup(id)
	c := &conformance{id: id, owner: t, model: server, servers: []agents.MCPServer{serveTools(t)}}
	c.launch = agents.Launch{Profile: profile, Dir: dir, Env: setup.Apply(nil).With("LANEHAND_TOKEN= with the token"), CancelGrace: patience}
	greeter, err := c.launch.Env.LookPath("greeter", "")
	must(t, err)
	// One has the name of the session's own server, as it does for a user who has registered `lanehand mcp`.
	for _, name := range []string{"elsewhere", "lanehand"} {
		must(t, profile.Register(c.launch.Env, name, []string{greeter, " from " + name}))
	}
	c.agent = open(t, c.launch, c.servers...)
	return c
}

func (c *conformance) path(name string) string { return filepath.Join(c.launch.Dir, name) }

// asked returns the one request that is not for reading, and the last state of its call.
func asked(t *testing.T, r *recorder) (agents.Permission, agents.ToolCall) {
	t.Helper()
	requests := slices.DeleteFunc(slices.Clone(r.requests), func(p agents.Permission) bool { return p.Kind == agents.KindRead })
	if len(requests) != 1 {
		t.Fatalf("want one permission request, got %+v", requests)
	}
	calls := slices.DeleteFunc(eventsOf[agents.ToolCall](r), func(c agents.ToolCall) bool { return c.ID != requests[0].ID })
	return requests[0], calls[len(calls)-1]
}

func (c *conformance) absent(t *testing.T, name string) {
	t.Helper()
	if _, err := os.Stat(c.path(name)); err == nil {
		t.Errorf("%s was written", name)
	}
}

func (c *conformance) usage(t *testing.T) {
	must(t, c.agent.CheckSignedIn(t.Context()))
	var costs []float64
	// The second turn shows that a running total is not taken for the turn's.
	for range 2 {
		r := &recorder{}
		result := play(t, c.agent, r, "step-talk")
		equal(t, "answer", strings.TrimSpace(r.text()), "Hello.")
		equal(t, "stop", result.Stop, agents.StopFinished)
		equal(t, "tokens", []*int64{result.Usage.Input, result.Usage.Output}, []*int64{new(int64(model.InputTokens)), new(int64(model.OutputTokens))})
		if cached := result.Usage.Cached; cached != nil {
			equal(t, "cached tokens", *cached, int64(model.CachedTokens))
		}
		if lastOf[agents.Context](r).Used == 0 {
			t.Error("no use of the context was reported")
		}
		if result.Usage.Cost != nil {
			costs = append(costs, math.Round(*result.Usage.Cost*1e6))
		}
	}
	if c.id == "claude" || c.id == "opencode" {
		// Claude Code also pays for a title, at some time in these two turns.
		if len(costs) != 2 || costs[0] <= 0 || costs[1] <= 0 || costs[1] > 2*costs[0] {
			t.Errorf("costs in millionths of a dollar: %v", costs)
		}
	}
}

func (c *conformance) edit(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-edit")
	request, call := asked(t, r)
	equal(t, "request", []any{request.Kind, request.Paths}, []any{agents.KindEdit, []string{c.path("notes.txt")}})
	equal(t, "status", call.Status, agents.Completed)
	equal(t, "file", readFile(t, c.path("notes.txt")), "new\n")
	if len(request.Diffs) != 1 || !strings.Contains(request.Diffs[0].Old, "old") || !strings.Contains(request.Diffs[0].New, "new") {
		t.Errorf("the request shows the edit as %+v", request.Diffs)
	}
}

func (c *conformance) shell(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-shell")
	request, call := asked(t, r)
	equal(t, "request", []any{request.Kind, request.Command}, []any{agents.KindExecute, "echo made > made.txt; echo printed"})
	equal(t, "file", readFile(t, c.path("made.txt")), "made\n")
	contains(t, call.Output, "printed")
}

func (c *conformance) tool(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-tool")
	request, call := asked(t, r)
	equal(t, "request", []any{request.Kind, request.Server, request.Tool}, []any{agents.KindMCP, "lanehand", "greet"})
	// A registered server may stand in for the session's, if it can act as the session.
	if call.Output != "hello tool" && call.Output != "hello tool over stdio" {
		equal(t, "output", call.Output, "hello tool from lanehand with the token")
	}
	contains(t, r.text(), "hello tool")
}

func (c *conformance) registered(t *testing.T) {
	contains(t, answer(t, c.agent, "step-registered"), "hello config from elsewhere")
}

func (c *conformance) todos(t *testing.T) {
	r := &recorder{permit: deny}
	play(t, c.agent, r, "step-todos")
	equal(t, "requests", len(r.requests), 0)
	want := agents.Todos{{Text: "look", Status: agents.Completed}, {Text: "fix it", Status: agents.Pending}}
	switch c.id {
	case "claude":
		// The scripted model only adds to its list.
		want[0].Status = agents.Pending
	case "copilot":
		// This version keeps todos in a database, and announces an empty list. If that changes, so should docs/agents.md.
		want = agents.Todos{}
	}
	equal(t, "todos", lastOf[agents.Todos](r), want)
}

func (c *conformance) denial(t *testing.T) {
	r := &recorder{permit: deny}
	result := play(t, c.agent, r, "step-deny")
	_, call := asked(t, r)
	c.absent(t, "denied.txt")
	if result.Stop != agents.StopFinished && result.Stop != agents.StopDenied || call.Status != agents.Failed && call.Status != agents.Cancelled {
		t.Errorf("the turn ended as %s, and the call as %s", result.Stop, call.Status)
	}
}

func (c *conformance) cancel(t *testing.T) {
	before := len(c.model.Requests())
	go func() {
		if waitUntil(t, func() bool { return len(c.model.Requests()) > before }) {
			c.agent.Cancel()
		}
	}()
	equal(t, "stop", play(t, c.agent, &recorder{}, "step-hang").Stop, agents.StopCancelled)
	contains(t, answer(t, c.agent, "step-talk"), "Hello.")
}

func (c *conformance) cancelWhileAsking(t *testing.T) {
	r := &recorder{permit: func(ctx context.Context, _ agents.Permission) agents.Decision {
		c.agent.Cancel()
		<-ctx.Done()
		return agents.Allow
	}}
	equal(t, "stop", play(t, c.agent, r, "step-pending").Stop, agents.StopCancelled)
	contains(t, answer(t, c.agent, "step-talk"), "Hello.")
	c.absent(t, "pending.txt")
}

// stances ends in the broadest, so that the reload shows whether the agent is brought back to asking.
func (c *conformance) stances(t *testing.T) {
	for _, stance := range []agents.Stance{agents.ReadOnly, agents.OwnJudge, agents.Unrestricted} {
		if _, listed := c.launch.Profile.Stances[stance]; listed {
			must(t, c.agent.SetStance(t.Context(), stance))
		}
	}
	if _, current := c.agent.Models(); current != "" {
		must(t, c.agent.SetModel(t.Context(), current))
	}
}

func (c *conformance) reload(t *testing.T) {
	id := c.agent.SessionID()
	for _, pid := range proc.Descendants(c.agent.PID()) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	<-c.agent.Done()

	c.agent = start(c.owner, c.launch)
	r := &recorder{}
	c.agent.Attach(r)
	must(t, c.agent.LoadSession(t.Context(), id, c.servers))
	equal(t, "replayed text", r.text(), "")
	r.permit = deny
	play(t, c.agent, r, "step-reloaded")
	asked(t, r)
	c.absent(t, "reloaded.txt")
	requests := c.model.Requests()
	contains(t, requests[len(requests)-1].Earlier, "step-edit")
	contains(t, answer(t, c.agent, "step-tool"), "hello tool")
}

func (c *conformance) refusedKey(t *testing.T) {
	_, err := c.agent.Prompt(t.Context(), agents.Prompt{Text: "step-refused"})
	failsWith(t, err, agents.ErrSignedOut, "lanehand setup")
}

func missingCredential(t *testing.T, id string) {
	setup, err := model.SignedOut(id, t.TempDir())
	must(t, err)
	profile, _ := agents.Lookup(id)
	agent := start(t, agents.Launch{Profile: profile, Dir: t.TempDir(), Env: setup.Apply(nil)})
	defer agent.Close()
	if err = agent.NewSession(t.Context(), nil); err == nil {
		if id == "claude" {
			failsWith(t, agent.CheckSignedIn(t.Context()), agents.ErrSignedOut)
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		_, err = agent.Prompt(ctx, agents.Prompt{Text: "Hello."})
	}
	failsWith(t, err, agents.ErrSignedOut, "lanehand setup --agent "+id)
	if len(agent.AuthMethods()) == 0 {
		t.Error("the agent offers no way to sign in")
	}
}
