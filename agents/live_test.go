//go:build e2e && linux

package agents_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lanehand/agents"
	"lanehand/agents/agenttest/model"
)

// An agent's side requests, as for a summary, are answered with "Scripted reply".
const liveScript = `
on step-both
	together 2
	shell echo one > one.txt
	shell echo two > two.txt
on step-helper
	shell echo helped > helped.txt
on step-delegate
	delegate step-helper
	say-result
on step-question
	question "Which colour?" Red Blue
	say-result
on step-background
	background until [ -e go ]; do sleep 0.02; done; echo late > late.txt
on step-quota
	header anthropic-ratelimit-unified-status allowed_warning
	header anthropic-ratelimit-unified-representative-claim five_hour
	header anthropic-ratelimit-unified-5h-utilization 0.92
	header anthropic-ratelimit-unified-5h-surpassed-threshold 0.9
	header anthropic-ratelimit-unified-5h-reset 4102444800
	header anthropic-ratelimit-unified-reset 4102444800
	header x-codex-primary-used-percent 92
	header x-codex-primary-window-minutes 300
	header x-codex-primary-reset-at 4102444800
on step-busy
	fail 529 Overloaded
on step-expired
	fail 401 OAuth token has expired
on Scripted reply
	say Went on.
on step-full
	tokens 900000
	shell true
on
	say Scripted reply
`

// TestE2EWhatLiveModelsDo takes Claude Code and Codex through what a model does unbidden, and what befalls an account.
func TestE2EWhatLiveModelsDo(t *testing.T) {
	for _, id := range []string{"claude", "codex"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			dir, script := filepath.Join(root, "project"), filepath.Join(root, "script")
			writeFile(t, script, liveScript)
			must(t, os.Mkdir(dir, 0o755))
			server, err := model.Start(script, dir)
			must(t, err)
			t.Cleanup(server.Close)
			setup, err := model.Configure(id, filepath.Join(root, "home"), server.URL)
			must(t, err)
			profile, _ := agents.Lookup(id)
			// Claude Code reports a quota only for a subscription.
			env := setup.Apply(nil).With("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=made-up-token")
			c := &conformance{id: id, model: server, launch: agents.Launch{Profile: profile, Dir: dir, Env: env}}
			c.agent = open(t, c.launch)
			t.Run("parallel calls", c.parallel)
			t.Run("question", c.question)
			t.Run("quota", c.quota)
			t.Run("overload and expired sign-in", c.failures)
			t.Run("compaction", c.compaction)
			// These two go on after their turn.
			t.Run("subagent", c.subagent)
			t.Run("background command", c.background)
		})
	}
}

func (c *conformance) parallel(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-both")
	equal(t, "requests", len(r.requests), 2)
	equal(t, "files", readFile(t, c.path("one.txt"))+readFile(t, c.path("two.txt")), "one\ntwo\n")
}

func (c *conformance) question(t *testing.T) {
	// Codex asks only while it plans.
	must(t, c.agent.SetStance(t.Context(), agents.ReadOnly))
	for _, reply := range []string{"Blue", "Neither, but green"} {
		r := &recorder{reply: func(q agents.Question) string {
			contains(t, q.Text, "Which colour?")
			equal(t, "second choice", q.Choices[1].Name, "Blue")
			return reply
		}}
		play(t, c.agent, r, "step-question")
		contains(t, r.text(), reply)
	}
	must(t, c.agent.SetStance(t.Context(), agents.Asking))
}

func (c *conformance) quota(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-quota")
	if waitUntil(t, func() bool { return len(lastOf[agents.Quota](r)) > 0 }) {
		meter := lastOf[agents.Quota](r)[0]
		equal(t, "meter", []any{meter.Name, meter.Percent, meter.Resets.Unix()}, []any{"5-hour limit", new(92.0), int64(4102444800)})
	}
}

func (c *conformance) failures(t *testing.T) {
	_, err := c.agent.Prompt(t.Context(), agents.Prompt{Text: "step-busy"})
	failsWith(t, err, agents.ErrOverloaded)
	_, err = c.agent.Prompt(t.Context(), agents.Prompt{Text: "step-expired"})
	failsWith(t, err, agents.ErrSignedOut, "lanehand setup")
}

func (c *conformance) compaction(t *testing.T) {
	r := &recorder{}
	equal(t, "stop", play(t, c.agent, r, "step-full").Stop, agents.StopFinished)
	contains(t, lastOf[agents.ToolCall](r).Title, "Compact")
	if r.text() == "" {
		t.Error("the turn had no answer after its compaction")
	}
}

func (c *conformance) subagent(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-delegate")
	c.await(t, "helped.txt")
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.requests, func(p agents.Permission) bool { return p.Command == "echo helped > helped.txt" }) {
		t.Errorf("the subagent's command is not among the requests %+v", r.requests)
	}
}

func (c *conformance) background(t *testing.T) {
	r := &recorder{}
	play(t, c.agent, r, "step-background")
	writeFile(t, c.path("go"), "")
	c.await(t, "late.txt")
	waitUntil(t, func() bool {
		return slices.ContainsFunc(eventsOf[agents.ToolCall](r), func(call agents.ToolCall) bool {
			return call.Status == agents.Completed && call.Kind == agents.KindExecute && call.Title != ""
		})
	})
}

func (c *conformance) await(t *testing.T, name string) {
	t.Helper()
	waitUntil(t, func() bool {
		_, err := os.Stat(c.path(name))
		return err == nil
	})
}
