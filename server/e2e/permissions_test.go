package e2e

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

func nextQuestion(t *testing.T, api ext.Client) ext.Question {
	t.Helper()
	var open []ext.Question
	harness.Until(t, "a question", func() bool {
		open = harness.Call(t, api, ext.QuestionList, ext.None{})
		return len(open) > 0
	})
	if len(open) > 1 {
		t.Fatalf("several questions are open: %+v", open)
	}
	return open[0]
}

func TestABroaderModeIsAnnouncedBeforeTheWork(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\n say Worked.\n", nil)
	p.AddSettings("[agents.gemini]\ncommand = ['scripted-agent', '%s/agent.script']\n", p.Work)
	p.Run("lanehand", "run", "--agent", "gemini", "--mode", "chat", "go")
	if out := p.Run("lanehand", "session", "show", "S1"); !strings.Contains(out, "It can still read") || !strings.Contains(out, "Worked.") {
		t.Errorf("with nobody to ask, the turn gave:\n%s", out)
	}
	api := p.Connect(ext.ClientTerminal)
	for _, step := range []struct {
		reply ext.Reply
		want  ext.Outcome
	}{{ext.ReplyDeny, ext.TurnCancelled}, {ext.ReplyAllow, ext.TurnDone}, {ext.ReplyAlways, ext.TurnDone}, {"", ext.TurnDone}} {
		session := harness.Call(t, api, ext.SessionNew, ext.NewSession{Agent: "gemini", Mode: ext.ModeChat})
		turn := harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: session.ID, Text: "go"})
		if step.reply != "" {
			harness.Call(t, api, ext.QuestionAnswer, ext.Answer{ID: nextQuestion(t, api).ID, Reply: step.reply})
		}
		if result := harness.Call(t, api, ext.SessionWait, turn); result.Outcome != step.want || (result.Reply != "") != (step.want == ext.TurnDone) {
			t.Errorf("after %q: %+v", step.reply, result)
		}
	}
}

func TestASessionsTokenWaitsBehindAQuestionAndCannotAnswerIt(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\n run printf %s $LANEHAND_TOKEN > token\n ask touch made\n hang\n", nil)
	user := p.Connect(ext.ClientScript)
	session := harness.Call(t, user, ext.SessionNew, ext.NewSession{})
	harness.Call(t, user, ext.SessionPrompt, ext.Prompt{Session: session.ID, Text: "go"})
	question := nextQuestion(t, user)

	agent := p.Greet(ext.Greeting{Kind: ext.ClientTerminal, Dir: p.Dir, Token: p.Read("token")})

	used := make(chan error, 1)
	go func() {
		_, err := ext.ToolUse.Call(t.Context(), agent, ext.ToolArguments{Name: "vcs_status"})
		used <- err
	}()
	for _, method := range []string{ext.QuestionAnswer.Name, ext.TrustGrant.Name, ext.ReviewFinish.Name, ext.SettingsSet.Name, ext.ToolEnable.Name, ext.SessionUpdate.Name} {
		if err := agent.Call(t.Context(), method, ext.Answer{ID: question.ID, Reply: ext.ReplyAllow}, new(any)); ext.CodeOf(err) != ext.Forbidden {
			t.Errorf("%s: %v", method, err)
		}
	}
	harness.Call(t, user, ext.QuestionAnswer, ext.Answer{ID: question.ID, Reply: ext.ReplyDeny})
	harness.Must(t, <-used)
	if made := harness.Call(t, user, ext.DecisionList, ext.DecisionRange{}); len(made) != 2 || made[0].By != "you" || made[1].Action != "vcs_status" {
		t.Errorf("the tool did not wait for the answer: %+v", made)
	}
}
