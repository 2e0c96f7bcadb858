package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"lanehand/agents"
)

func TestFailuresOfATurn(t *testing.T) {
	for _, c := range []struct {
		name, agent, step string
		kind              error
		message           []string
	}{
		{"exit", "mine", `exit 3 "first\nout of memory"`, agents.ErrExited, []string{"mine exited with status 3.", "  out of memory\n", "lanehand doctor"}},
		{"quiet exit", "mine", "exit 0", agents.ErrExited, []string{"exited without answering"}},
		{"error", "mine", "fail the model is down", agents.ErrFailed, []string{"the model is down"}},
		{"limit", "mine", "limit", agents.ErrUsageLimit, []string{"resets at 5pm", "another agent"}},
		{"limit as text", "claude", "say You've hit your weekly limit", agents.ErrUsageLimit, []string{"weekly limit"}},
		{"error as text", "cursor", "say Upgrade your plan to continue", agents.ErrUsageLimit, nil},
		{"bad key as text", "antigravity", "say API key not valid.", agents.ErrSignedOut, []string{"lanehand setup --agent antigravity"}},
		{"other error as text", "claude", "say API Error: 500 broken", agents.ErrFailed, []string{"500 broken"}},
		{"overload as text", "claude", "say API Error: 529 Overloaded", agents.ErrOverloaded, []string{"529"}},
		{"quota", "mine", "limit 2100-06-15T12:00:00Z", agents.ErrUsageLimit, []string{"It resets on", "Jun"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := open(t, scripted(t, c.agent, "modes\non\nsay Working.\n"+c.step)).Prompt(t.Context(), agents.Prompt{})
			failsWith(t, err, c.kind, c.message...)
		})
	}
}

func TestTalkOfErrorsIsNoError(t *testing.T) {
	answer(t, open(t, scripted(t, "claude", "on\nsay API Error: 429 means a rate limit.\nsay I added a retry for the usage limit.")), "go")
}

func TestExitAtStart(t *testing.T) {
	_, err := agents.Start(t.Context(), scripted(t, "mine", "exit 7 unknown option --acp"))
	failsWith(t, err, agents.ErrExited, "status 7", "unknown option --acp", "lanehand doctor")
}

func TestFailedReloadIsNoBlankSession(t *testing.T) {
	agent := start(t, scripted(t, "mine", "on\nsay Blank."))
	failsWith(t, agent.LoadSession(t.Context(), "lost", nil), agents.ErrReload, "no such conversation", "new session")
	if _, err := agent.Prompt(t.Context(), agents.Prompt{}); err == nil {
		t.Error("a prompt was taken after the reload failed")
	}
}

func TestSignIn(t *testing.T) {
	agent := start(t, scripted(t, "mine", "need-auth credential"))
	failsWith(t, agent.NewSession(t.Context(), nil), agents.ErrSignedOut, "lanehand setup --agent mine")
	must(t, agent.Authenticate(t.Context(), agent.AuthMethods()[0].ID))
	must(t, agent.NewSession(t.Context(), nil))
}

func TestAKeyIsUsedAndKeptOutOfErrors(t *testing.T) {
	const key = "made-up-secret-key"
	launch := scripted(t, "antigravity", "need-auth credential\non\nrun echo $GEMINI_API_KEY\nexit 1 refused "+key)
	launch.Env = launch.Env.With("GEMINI_API_KEY=" + key)
	agent, r := open(t, launch), &recorder{}
	readFile(t, filepath.Join(launch.Dir, "credential"))

	agent.Attach(r)
	_, err := agent.Prompt(t.Context(), agents.Prompt{})
	failsWith(t, err, agents.ErrExited, "refused [hidden]")
	equal(t, "the key that it has", strings.TrimSpace(lastOf[agents.ToolCall](r).Output), key)
}
