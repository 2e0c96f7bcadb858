package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lanehand/agents"
)

func TestTurn(t *testing.T) {
	launch := scripted(t, "mine", `
on fix
	think Looking.
	todos "+look" ">fix it" check
	edit "a b.txt" old new
	ask cat "a b.txt"
	usage 100 20 0.5
	title A fix
	say-mode`)
	path := filepath.Join(launch.Dir, "a b.txt")
	writeFile(t, path, "old\n")
	r := &recorder{}
	result := play(t, open(t, launch), r, "please fix it")

	equal(t, "result", result, agents.Result{Stop: agents.StopFinished, Usage: agents.Usage{Input: new(int64(100)), Output: new(int64(20)), Cost: new(0.5)}})
	equal(t, "mode after two approvals", r.text(), "mode: default\n")
	equal(t, "thought", lastOf[agents.Thought](r), agents.Thought("Looking."))
	equal(t, "title", lastOf[agents.Title](r), agents.Title("A fix"))
	equal(t, "context", lastOf[agents.Context](r), agents.Context{Used: 120, Size: 200000})
	equal(t, "todos", lastOf[agents.Todos](r), agents.Todos{
		{Text: "look", Status: agents.Completed}, {Text: "fix it", Status: agents.InProgress}, {Text: "check", Status: agents.Pending},
	})
	edit, shell := r.requests[0], r.requests[1]
	equal(t, "edit", []any{edit.Kind, edit.Paths, edit.Diffs}, []any{agents.KindEdit, []string{path}, []agents.Diff{{Path: path, Old: "old", New: "new"}}})
	equal(t, "shell", []any{shell.Kind, shell.Command}, []any{agents.KindExecute, `cat "a b.txt"`})
	last := lastOf[agents.ToolCall](r)
	equal(t, "merged call", []any{last.Name, last.Status, last.Output}, []any{"shell", agents.Completed, "new\n"})
}

func TestAskingIsSetBeforeEveryPrompt(t *testing.T) {
	launch := scripted(t, "claude", "on drift\nmode bypassPermissions\non\nsay-mode\nsay-history")
	agent := open(t, launch)
	equal(t, "new", answer(t, agent, "one"), "mode: default\nhistory: \n")

	r := &recorder{}
	play(t, agent, r, "drift")
	equal(t, "change", eventsOf[agents.ModeChange](r), []agents.ModeChange{{Mode: "bypassPermissions"}})
	contains(t, answer(t, agent, "two"), "mode: default")

	must(t, agent.SetStance(t.Context(), agents.OwnJudge))
	contains(t, answer(t, agent, "three"), "mode: auto")
	agent.Close()

	again, r := start(t, launch), &recorder{}
	again.Attach(r)
	must(t, again.LoadSession(t.Context(), agent.SessionID(), nil))
	play(t, again, r, "four")
	equal(t, "reloaded, with no replay", r.text(), "mode: default\nhistory: one | drift | two | three\n")
}

func TestStancesThatAreNotOnOffer(t *testing.T) {
	err := start(t, scripted(t, "claude", "modes renamed")).NewSession(t.Context(), nil)
	failsWith(t, err, agents.ErrUnsupported, "asking")

	for _, script := range []string{"modes renamed", "modes"} {
		agent := open(t, scripted(t, "mine", script))
		equal(t, "supports", []bool{agent.Supports(agents.Asking), agent.Supports(agents.OwnJudge)}, []bool{true, false})
		failsWith(t, agent.SetStance(t.Context(), agents.Unrestricted), agents.ErrUnsupported)
	}
}

func TestModelsCommandsAndCompact(t *testing.T) {
	agent := open(t, scripted(t, "mine", "models small large\ncommand compact Shorten it\non\nsay-prompt\nsay-model"))
	must(t, agent.SetModel(t.Context(), "large"))
	models, current := agent.Models()
	equal(t, "models", []any{len(models), current}, []any{2, "large"})
	failsWith(t, agent.SetModel(t.Context(), "huge"), agents.ErrUnsupported, "small, large")

	r := &recorder{}
	agent.Attach(r)
	equal(t, "commands from before the handler", lastOf[agents.Commands](r), agents.Commands{{Name: "compact", Description: "Shorten it"}})
	play(t, agent, r, agent.CompactCommand())
	equal(t, "answer", r.text(), "/compact\nmodel: large\n")

	equal(t, "an agent that cannot compact", open(t, scripted(t, "gemini", "")).CompactCommand(), "")
}

func TestAttachments(t *testing.T) {
	launch := scripted(t, "mine", "on\nsay-prompt")
	writeFile(t, filepath.Join(launch.Dir, "a #1.go"), "package a")
	writeFile(t, filepath.Join(launch.Dir, "shot.png"), "picture")
	writeFile(t, filepath.Join(launch.Dir, "large.png"), strings.Repeat("x", 5<<20+1))
	agent, r := open(t, launch), &recorder{}
	agent.Attach(r)
	_, err := agent.Prompt(t.Context(), agents.Prompt{Text: "Look.", Files: []agents.File{
		{Path: "a #1.go"}, {Path: "shot.png"}, {Path: "large.png"}, {Path: "unsaved.go", Text: "not on disk"},
	}})
	must(t, err)
	contains(t, r.text(), "Look.\nfile://", "/a%20%231.go\nimage/png\n", "/large.png\n", "/unsaved.go\nnot on disk")

	_, err = agent.Prompt(t.Context(), agents.Prompt{Files: []agents.File{{Path: "gone.go"}}})
	failsWith(t, err, os.ErrNotExist, "cannot attach gone.go")
}

func TestMCPServers(t *testing.T) {
	const script = "on\nask-mcp greet {\"name\": \"you\"}"
	for setting, want := range map[string]string{"": "hello you\n", "no-http": "hello you over stdio\n"} {
		r := &recorder{}
		play(t, open(t, scripted(t, "mine", setting+"\n"+script), serveTools(t)), r, "go")
		equal(t, "answer", r.text(), want)
		equal(t, "request", []any{r.requests[0].Kind, r.requests[0].Server, r.requests[0].Tool}, []any{agents.KindMCP, "lanehand", "greet"})
	}
}

func TestUsage(t *testing.T) {
	launch := scripted(t, "mine", "on spend\nusage 10 2 0.25\non\nsay Free.")
	agent := open(t, launch)
	equal(t, "unreported", play(t, agent, &recorder{}, "rest").Usage, agents.Usage{})
	for range 2 {
		equal(t, "cost of a turn", play(t, agent, &recorder{}, "spend").Usage.Cost, new(0.25))
	}
	reload := func() *agents.Agent {
		again := start(t, launch)
		must(t, again.LoadSession(t.Context(), agent.SessionID(), nil))
		return again
	}
	told := reload()
	told.SetCostSoFar(0.5)
	equal(t, "after a reload", play(t, told, &recorder{}, "spend").Usage.Cost, new(0.25))
	equal(t, "with the earlier cost unknown", play(t, reload(), &recorder{}, "spend").Usage.Cost, (*float64)(nil))
}

func TestUnknownRequestsAreRefused(t *testing.T) {
	agent := open(t, scripted(t, "mine", `on
notify _vendor/news {}
update {"sessionUpdate": "something_new"}
update {"sessionUpdate": "tool_call_update", "toolCallId": 7, "content": "odd", "locations": 3}
request fs/write_text_file {"path": "x", "content": ""}`))
	equal(t, "answer", answer(t, agent, "go"), "error -32601\n")
}

func TestBurstReachesASlowHandlerWhole(t *testing.T) {
	const count = 20_000
	var want strings.Builder
	for i := range count {
		fmt.Fprintln(&want, i+1)
	}
	r := &recorder{watch: func(event agents.Event) {
		if strings.HasSuffix(string(event.(agents.Text)), "000\n") {
			time.Sleep(5 * time.Millisecond)
		}
	}}
	play(t, open(t, scripted(t, "mine", fmt.Sprint("on\nburst ", count))), r, "go")
	if r.text() != want.String() {
		t.Errorf("got %d of %d updates before the reply, or out of order", len(r.events), count)
	}
}

func TestHugeMessage(t *testing.T) {
	agent := open(t, scripted(t, "mine", "on huge\nhuge 30000000\non\nsay Alive."))
	equal(t, "length", len(answer(t, agent, "huge")), 30_000_000)
	equal(t, "next turn", answer(t, agent, "go"), "Alive.\n")
}

func BenchmarkRelay(b *testing.B) {
	const count = 200_000
	agent := open(b, scripted(b, "mine", fmt.Sprint("on\nburst ", count)))
	for b.Loop() {
		r := &recorder{}
		play(b, agent, r, "go")
		equal(b, "updates", len(r.events), count)
	}
	b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "updates/s")
}
