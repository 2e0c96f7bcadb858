//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

const steeringScript = `
on cue-first
	wait ../go
	shell echo first > first.txt
	say The first is done.
on cue-second
	shell echo second > second.txt
	say The second is done.
on
	say Noted.
`

// TestE2ESteerRewindAndFork goes by what each agent sends to its model. goose accepts a fork, and would ignore its point.
func TestE2ESteerRewindAndFork(t *testing.T) {
	for agent, native := range map[string]bool{"claude": true, "codex": true, "goose": false} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, steeringScript, nil)
			server, api := p.StartModel(agent), p.Connect(ext.ClientScript)
			id := harness.Call(t, api, ext.SessionNew, ext.NewSession{Agent: agent, Mode: ext.ModeAuto}).ID
			finish := func(turn ext.Accepted) (sent string) {
				if result := harness.Call(t, api, ext.SessionWait, turn); result.Outcome != ext.TurnDone {
					t.Fatalf("%+v", result)
				}
				requests := server.Requests()
				return string(requests[len(requests)-1].Body)
			}
			say := func(session, text string) ext.Accepted {
				return harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: text})
			}
			remembersOnlyTheFirst := func(sent string) {
				t.Helper()
				first, second := strings.Contains(sent, "The first is done."), strings.Contains(sent, "cue-second")
				if afresh := strings.Contains(sent, "You take over a conversation"); !first || second || afresh == native {
					t.Errorf("the model has the first turn: %v; the second: %v; a recap: %v", first, second, afresh)
				}
			}

			say(id, "cue-first")
			harness.Until(t, "the model's first request", func() bool { return len(server.Requests()) > 0 })
			joined := say(id, "Mind the gap.")
			p.Write("../go", "")
			if sent := finish(joined); joined.Steered != native || !strings.Contains(sent, "Mind the gap.") {
				t.Errorf("the message went as %+v, and the model has it: %v", joined, strings.Contains(sent, "Mind the gap."))
			}
			second := say(id, "cue-second")
			finish(second)

			fork := harness.Call(t, api, ext.SessionFork, ext.Fork{Session: id, Turn: second.Turn})
			remembersOnlyTheFirst(finish(say(fork.Session, "What now?")))
			if files := p.Run("ls", fork.Dir); files != "first.txt\n" {
				t.Errorf("the fork has %q", files)
			}

			harness.Call(t, api, ext.SessionRewind, ext.Rewind{Session: id, Turn: second.Turn})
			remembersOnlyTheFirst(finish(say(id, "What now?")))
			if files := p.Run("ls"); files != "first.txt\n" {
				t.Errorf("the checkout has %q", files)
			}
		})
	}
}

const liveCheckScript = `
on Check that you can work here
	shell sed -i s/Hello/Goodbye/ greeting.txt
	shell sh probe.sh
	mcp task_file {"title": "The tools work"}
	mcp task_report {"summary": "All four are done."}
`

func TestE2ELiveCheck(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, liveCheckScript, nil)
			p.StartModel(agent)
			report := p.Run("lanehand", "doctor", "--live", "--agent", agent)
			for _, step := range []string{"task", "edit", "command", "tools", "report", "sandbox   the command could not write"} {
				if !strings.Contains(report, "\nok    "+step) {
					t.Errorf("%s is not in order:\n%s", step, report)
				}
			}
		})
	}
}
