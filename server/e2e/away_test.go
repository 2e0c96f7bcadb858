//go:build e2e && linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

const chatScript = `
on Change
	say-prompt
	edit notes.txt one two
	say Changed it.
on Dawdle
	say Thinking.
	hang
on Task
	ask echo 'assert 42' > made.py
	mcp task_report {"summary": "Made a file."}
`

// TestE2EChatWalkAndWatch types into the real programs, under tmux.
func TestE2EChatWalkAndWatch(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, chatScript, map[string]string{"notes.txt": "one\n"})
	p.Env = p.Env.With("TERM=xterm-256color")
	p.AddSettings("[commit]\nmode = 'generated'\n")
	watch := runOnScreen(t, p, "status", "--watch")
	watch.await("Nothing needs you.")
	chat := runOnScreen(t, p, "chat")
	keys := func(text string, more ...string) {
		chat.tmux("send-keys", "-l", text)
		chat.tmux(append([]string{"send-keys"}, more...)...)
	}

	chat.await("Ctrl-R reviews")
	keys("Change @no", "Tab", "M-Enter")
	keys("and no more", "Enter")
	chat.await("/notes.txt")
	chat.await("asks to edit: notes.txt")
	watch.await("lanehand answer Q1 allow|always|project|deny")
	keys("y", "Enter")
	chat.await("1 file to review: Ctrl-R")
	watch.await("lanehand review walk S1")

	// What is half typed outlasts the walk, a stop, and leaving.
	keys("Dawd", "C-r")
	chat.await("Accept this hunk")
	keys("y", "Enter")
	chat.await("Commit all that is not rejected")
	keys("y", "Enter")
	chat.await("Committed")
	watch.await("Nothing needs you.")
	harness.Until(t, "the line to come back", func() bool { return strings.HasSuffix(strings.TrimSpace(chat.text()), "> Dawd") })
	keys("le", "Enter")
	watch.await("Thinking.")
	keys("half a thought", "C-c")
	chat.await("Cancelled.")
	watch.await("Nothing needs you.")
	keys("!", "C-c")
	chat.await("To go on: lanehand chat --session S1")
	api := p.Connect(ext.ClientScript)
	harness.Until(t, "the draft", func() bool {
		return harness.Call(t, api, ext.DraftGet, ext.SessionRef{Session: "S1"}).Text == "half a thought!"
	})

	p.Run("lanehand", "task", "add", "--queue", "q", "--mode", "unrestricted", "Task one")
	watch.await("Made a file.")
	walk := runOnScreen(t, p, "review")
	walk.await("T1 Task one")
	walk.await("Accept this hunk")
	wantIn(t, walk.tmux("capture-pane", "-e", "-p"), "\x1b[35massert", "\x1b[36m42")
}

func TestE2ENoticesReachNtfy(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, chatScript, nil)
	address := harness.FreeAddress(t)
	p.Write("../ntfy.yml", "")
	program := filepath.Join(os.Getenv("LANEHAND_TOOLS"), "ntfy", "bin", "ntfy")
	ntfy, err := proc.Start(p.Cmd(program, "serve", "-c", "../ntfy.yml", "--listen-http", address))
	harness.Must(t, err)
	t.Cleanup(ntfy.Stop)
	poll := func() (messages string, up bool) {
		response, err := http.Get("http://" + address + "/mine/json?poll=1")
		if err != nil {
			return "", false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body), true
	}
	harness.Until(t, "ntfy to start", func() bool {
		_, up := poll()
		return up
	})

	p.Env = p.Env.With("LANEHAND_NOTICE_BATCH=50ms", "TOPIC=mine")
	p.AddSettings("[notify]\nurls = ['nonsense', %q]\n", fmt.Sprintf("ntfy://%s/$TOPIC?scheme=http", address))
	p.Run("lanehand", "task", "add", "--queue", "q", "--mode", "unrestricted", "Task one")
	harness.Until(t, "a notice", func() bool {
		messages, _ := poll()
		return strings.Contains(messages, "To review: T1.")
	})
}
