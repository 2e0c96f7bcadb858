//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// interfaces holds, for each agent, the files that skip its first-run questions, and text that shows it is ready.
// DIR in a file stands for the project.
var interfaces = []struct {
	agent, ready string
	files        map[string]string
}{
	{"claude", "❯", map[string]string{
		".claude.json": `{"hasCompletedOnboarding": true, "fullscreenUpsellSeenCount": 99, "customApiKeyResponses": {"approved": ["made-up-key"]}, "projects": {"DIR": {"hasTrustDialogAccepted": true}}}`,
	}},
	{"codex", "Ask Codex", map[string]string{
		".codex/config.toml": "\n[projects.'DIR']\ntrust_level = 'trusted'\n[notice.model_migrations]\n'gpt-5.5' = 'gpt-6-sol'\n",
	}},
	{"copilot", "commands", map[string]string{".copilot/config.json": `{"trustedFolders": ["DIR"], "banner": "never"}`}},
	{"opencode", "commands", nil},
}

// TestE2ETerminal opens a real agent's own interface under tmux, has it edit, ends it, and resumes it.
func TestE2ETerminal(t *testing.T) {
	for _, c := range interfaces {
		t.Run(c.agent, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, "on first-prompt\nmcp vcs_status\nwrite made.txt made\nsay First answer.\non second-prompt\nsay Second answer.", nil)
			home := p.Env.Get("HOME")
			server := p.StartModel(c.agent)
			p.Env = p.Env.With("TERM=xterm-256color")
			for name, text := range c.files {
				p.Run("sh", "-c", `mkdir -p "$(dirname "$0")" && printf %s "$1" >> "$0"`, filepath.Join(home, name), strings.ReplaceAll(text, "DIR", p.Dir))
			}

			first := openScreen(t, p, "--agent", c.agent)
			first.write(c.ready, "first-prompt")
			first.press("Enter", "First answer.")
			if paths := gjson.Get(p.Run("lanehand", "review", "show", "S1", "--json"), "files.#.path").Raw; paths != `["made.txt"]` {
				t.Errorf("the review has %s", paths)
			}
			requests := server.Requests()
			last := requests[len(requests)-1]
			if !strings.Contains(string(last.Body), "running under Lanehand") || !strings.Contains(strings.Join(last.Results, "\n"), "main") {
				t.Errorf("the model lacks our instructions, or the branch from our tool: %q", last.Results)
			}
			if asked := gjson.Get(p.Run("lanehand", "questions", "--json"), "#.text").Raw; asked != "[]" {
				t.Errorf("an ordinary start has raised %s", asked)
			}
			first.quit()

			second := openScreen(t, p, "S1")
			second.await("First answer.")
			second.write(c.ready, "second-prompt")
			second.press("Enter", "Second answer.")
			requests = server.Requests()
			if earlier := requests[len(requests)-1].Earlier; !strings.Contains(earlier, "first-prompt") {
				t.Errorf("the resumed conversation starts with %q", earlier)
			}
			second.quit()
		})
	}
}

// screen is a command of ours in a tmux server of its own.
type screen struct {
	t      *testing.T
	p      *harness.Project
	socket string
}

func openScreen(t *testing.T, p *harness.Project, args ...string) screen {
	return runOnScreen(t, p, append([]string{"session", "open"}, args...)...)
}

func runOnScreen(t *testing.T, p *harness.Project, args ...string) screen {
	s := screen{t, p, filepath.Join(t.TempDir(), "tmux")}
	s.tmux(append([]string{"new-session", "-d", "-x", "160", "-y", "50", "sh", "-c", `trap : INT; lanehand "$@"; trap "" INT; sleep 600`, "sh"}, args...)...)
	t.Cleanup(s.close)
	return s
}

// close ends what runs under tmux, and waits. Left to hang up, an editor saves its state while its home is being removed.
func (s screen) close() {
	if s.t.Failed() {
		s.t.Log(s.text())
	}
	server, err := strconv.Atoi(strings.TrimSpace(s.tmux("display-message", "-p", "#{pid}")))
	harness.Must(s.t, err)
	started := append(proc.Descendants(server), server)
	for _, pid := range started {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	harness.Until(s.t, "the terminal's programs to end", func() bool { return !slices.ContainsFunc(started, harness.Running) })
}

func (s screen) tmux(args ...string) string {
	return s.p.Run(append([]string{"tmux", "-u", "-f", "/dev/null", "-S", s.socket}, args...)...)
}

func (s screen) text() string { return s.tmux("capture-pane", "-p") }

func (s screen) await(text string) {
	s.t.Helper()
	harness.Until(s.t, fmt.Sprintf("%q on the screen", text), func() bool { return strings.Contains(s.text(), text) })
}

func (s screen) write(ready, prompt string) {
	s.t.Helper()
	s.await(ready)
	s.tmux("send-keys", "-l", prompt)
	s.await(prompt)
}

func (s screen) quit() {
	s.t.Helper()
	s.press("C-c", "To resume: lanehand session open S1")
}

// pauses are between presses: Codex holds a request back until the keys have been still for a second, and quitting
// takes two presses within one.
var pauses = map[string]time.Duration{"Enter": 1500 * time.Millisecond, "C-c": 300 * time.Millisecond}

// press repeats a key until the screen shows text: Enter sends the prompt and then allows each request.
func (s screen) press(key, text string) {
	s.t.Helper()
	var last time.Time
	harness.Until(s.t, fmt.Sprintf("%q on the screen", text), func() bool {
		shown := strings.Contains(s.text(), text)
		if !shown && time.Since(last) > pauses[key] {
			s.tmux("send-keys", key)
			last = time.Now()
		}
		return shown
	})
}
