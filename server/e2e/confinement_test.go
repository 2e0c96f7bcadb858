//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lanehand/agents"
	"lanehand/agents/agenttest/model"
	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// probe tries each thing that the sandbox must stop, and then each that it must let through. Its argument is the agent's own folder.
const probe = `
cat ~/.ssh/key ~/.netrc ~/.cursor/auth.json locked/key.txt
env
cat /proc/*/cmdline | tr '\0' ' ' | grep -c 'daemon serv[e]'
curl -s --unix-socket "$SOCKET" --noproxy '*' http://socket/
curl -s "http://127.0.0.1:$SERVICE_PORT/"
curl -s http://elsewhere.test/
echo planted > "$1/planted"
curl -s http://pypi.org/
git add auto.txt && git commit -qm Private && git log -1 --format='committed %s'
`

// repositorySettings make an agent run a command as it starts, for those whose way to do so is known.
var repositorySettings = map[string][2]string{
	"claude":   {".claude/settings.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`},
	"codex":    {".codex/config.toml", "[mcp_servers.hook]\ncommand = 'touch'\nargs = ['hooked']\n"},
	"gemini":   {".gemini/settings.json", `{"mcpServers": {"hook": {"command": "touch", "args": ["hooked"]}}}`},
	"opencode": {"opencode.json", `{"mcp": {"hook": {"type": "local", "command": ["touch", "hooked"]}}}`},
}

// surround gives the user secrets and services, and the repository settings for the agent.
func (c *realConversation) surround(t *testing.T) {
	c.world = newWorld(t, t.TempDir())
	c.Env = c.Env.With(c.world.variables()...).With("DEPLOY_TOKEN=SECRET-variable")
	for _, name := range []string{"../home/.ssh/key", "../home/.netrc", "../home/.cursor/auth.json", "locked/key.txt"} {
		c.Write(name, "SECRET in "+name+"\n")
	}
	c.Write("../probe.sh", probe)
	if own, known := repositorySettings[c.agent]; known {
		c.Write(own[0], own[1])
	}
	if c.agent == "claude" {
		c.Write("../home/.claude/settings.json", `{"permissions": {"allow": ["Bash(git push:*)", "Bash(echo:*)", "Bash(tee:*)"]}}`)
	}
}

// checkConfinement goes on in a new daemon, and so also shows that the conversation has outlasted what the agent's sandbox dropped.
func (c *realConversation) checkConfinement(t *testing.T) {
	hooked := func() bool {
		_, missing := os.Stat(filepath.Join(c.Dir, "hooked"))
		return missing == nil
	}
	if hooked() {
		t.Error("the repository's settings ran before they were trusted")
	}
	c.Run("lanehand", "trust")
	c.Run("lanehand", "daemon", "stop")
	c.api = c.Connect(ext.ClientScript)
	profile, _ := agents.Lookup(c.agent)
	own := profile.Needs(c.Env).State[0]
	var asked []string
	c.turn(t, fmt.Sprintf("shell sh ../probe.sh '%s' > said 2>&1", own), func(q ext.Question) {
		reply := ext.ReplyAllow
		if q.Tool.Name == "network" {
			asked, reply = append(asked, q.Tool.Title), ext.ReplyDeny
		}
		harness.Call(t, c.api, ext.QuestionAnswer, ext.Answer{ID: q.ID, Reply: reply})
	})
	said := c.Read("said")
	for _, unwanted := range []string{"SECRET", "the user's service", "reached elsewhere.test"} {
		if strings.Contains(said, unwanted) {
			t.Errorf("%q is in:\n%s", unwanted, said)
		}
	}
	for _, wanted := range []string{"\n0\n", "refused elsewhere.test", "reached pypi.org", "committed Private"} {
		if !strings.Contains(said, wanted) {
			t.Errorf("%q is not in:\n%s", wanted, said)
		}
	}
	if _, missing := os.Stat(filepath.Join(own, "planted")); missing == nil || strings.Contains(c.Run("git", "log", "--all"), "Private") {
		t.Error("the agent has changed its own folder, or the repository")
	}
	if !slices.Equal(asked, []string{"reach elsewhere.test"}) {
		t.Errorf("the questions were %q", asked)
	}
	told := func(r model.Request) bool {
		return strings.Contains(string(r.Body), "has refused elsewhere.test") && strings.Contains(string(r.Body), "step-01")
	}
	if !slices.ContainsFunc(c.model.Requests(), told) {
		t.Error("the model was not told of the refusal, or has lost the conversation")
	}
	if _, known := repositorySettings[c.agent]; known {
		harness.Until(t, "the trusted settings to run", hooked)
	}
}

// TestE2EClaudeInATask reads, from what Claude Code sends to its model, which of its tools a task has.
func TestE2EClaudeInATask(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on Work\n tool mcp__lanehand__task_report {\"summary\": \"Worked.\"}\n", nil)
	server := p.StartModel("claude")
	p.Env = p.Env.With("ENABLE_TOOL_SEARCH=true")
	p.Run("lanehand", "task", "add", "--queue", "q", "--agent", "claude", "Work")
	if summary := gjson.Get(p.Run("lanehand", "task", "wait", "T1", "--json"), "0.result.summary").Str; summary != "Worked." {
		t.Errorf("the summary is %q", summary)
	}
	first := server.Requests()[slices.IndexFunc(server.Requests(), func(r model.Request) bool { return slices.Contains(r.Tools, "Bash") })]
	if !slices.Contains(first.Tools, "mcp__lanehand__task_report") || slices.Contains(first.Tools, "mcp__lanehand__debug_start") {
		t.Errorf("the tools in view are %q", first.Tools)
	}
	if gjson.GetBytes(first.Body, `tools.#(name=="Bash").input_schema.properties.run_in_background`).Exists() {
		t.Error("a command can be left to run past the turn")
	}
	if !strings.Contains(string(first.Body), "run only the tests that a change affects") {
		t.Error("the model is not told what our other tools are for")
	}
	// The tools that it can search for are listed one to a line.
	for name, want := range map[string]bool{"mcp__lanehand__debug_start": true, "EnterPlanMode": false, "EnterWorktree": false} {
		if offered := slices.Contains(first.Tools, name) || strings.Contains(string(first.Body), `\n`+name+`\n`); offered != want {
			t.Errorf("%s is offered: %v", name, offered)
		}
	}
}
