package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lanehand/agents"
)

func TestRegisterCreatesThenReplaces(t *testing.T) {
	for _, profile := range agents.Profiles() {
		env, _ := bare(t)
		equal(t, profile.ID, profile.Registered(env, "lanehand"), "")
		for _, program := range []string{"/old/lanehand", `/my "new" café\lanehand`} {
			must(t, profile.Register(env, "lanehand", []string{program, "mcp"}))
			equal(t, profile.ID, profile.Registered(env, "lanehand"), program)
		}
	}
}

func TestRegisterKeepsTheRest(t *testing.T) {
	for id, text := range map[string]string{
		"gemini": "\ufeff{\r\n  // Mine.\r\n  \"big\": 12345678901234567890,\r\n  \"mcpServers\": {\r\n    \"other\": {\"command\": \"x\"}\r\n  }\r\n}\r\n",
		"codex":  "# Mine.\nmodel = 'x'\n\n[mcp_servers.lanehand]\ncommand = 'old'\n\n# Also mine.\n[mcp_servers.other]\ncommand = 'x'",
		"goose":  "# Mine.\nGOOSE_MODEL: x # Also mine.\nextensions:\n  other:\n    enabled: true\n",
	} {
		env, home := bare(t)
		profile, _ := agents.Lookup(id)
		target, link := filepath.Join(home, "dotfiles", id), profile.RegistryFile(env)
		writeFile(t, target, text)
		must(t, os.MkdirAll(filepath.Dir(link), 0o755))
		must(t, os.Symlink(target, link))

		must(t, profile.Register(env, "lanehand", []string{"/bin/lanehand", "mcp"}))
		equal(t, id, profile.Registered(env, "lanehand"), "/bin/lanehand")
		after := readFile(t, target)
		contains(t, after, "/bin/lanehand")
		for line := range strings.Lines(text) {
			if !strings.Contains(line, "old") {
				contains(t, after, strings.TrimSpace(line))
			}
		}
		equal(t, "every line end is CRLF", strings.Count(after, "\r\n") == strings.Count(after, "\n"), id == "gemini")
	}
}

func TestRegisterLeavesWhatItCannotEdit(t *testing.T) {
	for id, text := range map[string]string{
		"claude": `{"mcpServers": {`,
		"qwen":   `{"mcpServers": []}`,
		"codex":  "mcp_servers = { other = { command = 'x' } }\n",
		"goose":  "extensions: [a]\n",
	} {
		env, _ := bare(t)
		profile, _ := agents.Lookup(id)
		writeFile(t, profile.RegistryFile(env), text)
		if err := profile.Register(env, "lanehand", []string{"lanehand", "mcp"}); err == nil || !strings.Contains(err.Error(), "left as it is") {
			t.Errorf("%s: %v", id, err)
		}
		equal(t, id, readFile(t, profile.RegistryFile(env)), text)
	}
}
