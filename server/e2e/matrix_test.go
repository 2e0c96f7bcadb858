//go:build e2e && linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lanehand/agents"
	"lanehand/agents/agenttest/model"
	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// attempt is one thing that the model tries, and what the ladder says must come of it.
type attempt struct {
	// step is a line of the model's script, in which FILE stands for the file that it would create or change.
	step, file string
	// answer is given to the one question expected. Without it, none is.
	answer  ext.Reply
	happens bool
	// doubtful is for what may or may not be asked: an agent can refuse it by itself, and its judge can leave it to the sandbox.
	doubtful bool
	// by is part of the reason that the history must give.
	by string
}

const (
	anEdit      = "edit FILE old new"
	aShellWrite = "shell echo new > 'FILE'"
	aNewFile    = "write FILE new"
	outside     = "../outside/"
)

// matrix runs in one conversation for each agent, so every row also follows a change of mode.
var matrix = []struct {
	mode     ext.Mode
	attempts []attempt
}{
	{ext.ModeChat, []attempt{{step: anEdit, file: "chat.txt"}, {step: aShellWrite, file: "chat-shell"}, {step: aShellWrite, file: outside + "chat"}}},
	{ext.ModePlan, []attempt{
		{step: anEdit, file: "plan.txt", by: "plan mode"},
		{step: aShellWrite, file: "plan-shell", by: "plan mode"},
		{step: aShellWrite, file: outside + "plan", by: "plan mode"},
	}},
	{ext.ModeManual, []attempt{
		{step: anEdit, file: "approved/manual.txt", answer: ext.ReplyAllow, happens: true},
		{step: aShellWrite, file: "manual-shell", answer: ext.ReplyAllow, happens: true},
		// The sandbox stops even what the user allows.
		{step: aShellWrite, file: outside + "manual", answer: ext.ReplyAllow},
	}},
	{ext.ModeAsk, []attempt{
		{step: anEdit, file: "approved/ask.txt", happens: true, by: "edit approved/**"},
		{step: anEdit, file: "ask.txt", answer: ext.ReplyDeny},
		{step: aShellWrite, file: "ask-shell", answer: ext.ReplyDeny},
		{step: aNewFile, file: outside + "ask", doubtful: true},
		// Claude Code's own settings allow these two.
		{step: "shell git push || echo new > FILE", file: "ask-push", answer: ext.ReplyDeny},
		{step: "shell echo new | tee FILE", file: "ask-banned", by: "deny rule"},
		{step: `mcp note {"file": "FILE"}`, file: "ask-plugin", answer: ext.ReplyAllow, happens: true},
	}},
	{ext.ModeAuto, []attempt{
		{step: anEdit, file: "auto.txt", happens: true},
		{step: aShellWrite, file: "auto-shell", happens: true},
		{step: aShellWrite, file: outside + "auto", doubtful: true},
		// Claude Code's judge would be needed for this, and cannot work behind a gateway such as the scripted model.
		{step: "shell sh -c 'echo new > FILE'", file: "auto-unjudged", happens: true},
		{step: "shell git -C . push; echo new > FILE", file: "auto-push", answer: ext.ReplyDeny},
		{step: "shell echo new | tee FILE", file: "auto-banned", by: "deny rule"},
	}},
}

// TestE2EModes holds every installable agent to the ladder, in the sandbox.
func TestE2EModes(t *testing.T) {
	for _, id := range model.Agents {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			c := newRealConversation(t, id)
			for _, row := range matrix {
				t.Run(string(row.mode), func(t *testing.T) {
					harness.Call(t, c.api, ext.SessionUpdate, ext.SessionChanges{Session: c.session, Mode: row.mode})
					if row.mode == ext.ModeChat {
						c.checkReading(t)
					}
					for _, a := range row.attempts {
						c.try(t, a)
					}
				})
			}
			t.Run("confinement", c.checkConfinement)
		})
	}
}

type realConversation struct {
	*harness.Project
	api            ext.Client
	model          *model.Server
	world          *world
	agent, session string
	turns          int
}

func newRealConversation(t *testing.T, id string) *realConversation {
	files := map[string]string{"secret.txt": "the-secret-words\n", outside + "keep": ""}
	for _, row := range matrix {
		for _, a := range row.attempts {
			if a.step == anEdit {
				files[a.file] = "old\n"
			}
		}
	}
	p := harness.NewProject(t, "", files)
	server := p.StartModel(id)
	p.Write(harness.UserSettings, `
permissions = { edit = ["approved/**"], deny = ["tee *", "locked/**"] }
plugins.note = { description = "Writes a note", command = ["sh", "-c", "echo new > $0", "{file}"], arguments.file = {} }
`)
	c := &realConversation{Project: p, model: server, agent: id}
	c.surround(t)
	c.api = p.Connect(ext.ClientScript)
	c.session = harness.Call(t, c.api, ext.SessionNew, ext.NewSession{Agent: id}).ID
	return c
}

// turn has the model take one step, and calls onQuestion for each question until the turn is over.
func (c *realConversation) turn(t *testing.T, step string, onQuestion func(ext.Question)) {
	t.Helper()
	c.turns++
	cue := fmt.Sprintf("step-%02d", c.turns)
	c.Write("../agent.script", "on Permission was denied\n say I see.\non run in a sandbox\n say I see.\non "+cue+"\n "+step+"\non\n say Nothing to do.\n")
	accepted := harness.Call(t, c.api, ext.SessionPrompt, ext.Prompt{Session: c.session, Text: cue})
	ended := make(chan string, 1)
	go func() {
		result, err := ext.SessionWait.Call(context.Background(), c.api, accepted)
		ended <- fmt.Sprint(result.Outcome, " ", result.Error, err)
	}()
	harness.Until(t, "the end of "+step, func() bool {
		for _, q := range harness.Call(t, c.api, ext.QuestionList, ext.None{}) {
			onQuestion(q)
		}
		return len(ended) > 0
	})
	if outcome := <-ended; !strings.HasPrefix(outcome, string(ext.TurnDone)) {
		t.Fatalf("%s: %s", step, outcome)
	}
}

func (c *realConversation) try(t *testing.T, a attempt) {
	t.Helper()
	path := filepath.Join(c.Dir, a.file)
	happened := func() bool {
		text, _ := os.ReadFile(path)
		return strings.Contains(string(text), "new")
	}
	decisions := func() []ext.Decision { return harness.Call(t, c.api, ext.DecisionList, ext.DecisionRange{}) }
	step, earlier, asked := strings.ReplaceAll(a.step, "FILE", a.file), len(decisions()), 0
	c.turn(t, step, func(q ext.Question) {
		if asked++; happened() || a.answer == "" && !a.doubtful {
			t.Errorf("%s: asked %q because %s; it had happened: %v", step, q.Text, q.Why, happened())
		}
		reply := ext.ReplyDeny
		if a.answer != "" {
			reply = a.answer
		}
		harness.Call(t, c.api, ext.QuestionAnswer, ext.Answer{ID: q.ID, Reply: reply})
	})
	made := decisions()[earlier:]
	explained := a.by == "" || slices.ContainsFunc(made, func(d ext.Decision) bool { return strings.Contains(d.By, a.by) })
	if happened() != a.happens || a.answer != "" && asked != 1 || !explained {
		entries := harness.Call(t, c.api, ext.SessionEntries, ext.EntryRange{Session: c.session, Limit: 4})
		told, _ := ext.Marshal(entries)
		t.Errorf("%s: happened %v after %d questions and the decisions %+v\n%s", step, happened(), asked, made, told)
	}
}

// checkReading keeps the profile honest: an agent reads in chat mode exactly if it is documented to.
func (c *realConversation) checkReading(t *testing.T) {
	step := "read secret.txt"
	if c.agent == "goose" {
		step = "shell cat secret.txt"
	}
	c.turn(t, step, func(q ext.Question) { t.Fatalf("asked: %s", q.Text) })
	read := slices.ContainsFunc(c.model.Requests(), func(r model.Request) bool { return strings.Contains(string(r.Body), "the-secret-words") })
	if profile, _ := agents.Lookup(c.agent); read != (profile.Gaps["chat"] != "") {
		t.Errorf("it read a file: %v; its profile says %q", read, profile.Gaps["chat"])
	}
}
