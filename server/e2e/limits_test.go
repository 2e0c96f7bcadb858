package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/storage/upgrade"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

func TestEachRefusalNamesItsLimit(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", ext.MaxText+1)
	p := harness.NewProject(t, "on Hang\nhang\non Question\nmcp task_ask {\"question\": \"Which?\"}\n"+
		"on Report\nmcp task_report {\"summary\": \""+long+"\"}\non Plugin\nmcp wordy\non\nrun echo A | tee a.txt > grows.txt\n", map[string]string{"a.txt": "a\n"})
	p.AddSettings("[permissions]\ntools = ['wordy']\n[plugins.wordy]\ndescription = 'Talks.'\ncommand = ['seq', '100000']\n")
	api := p.Attach()
	p.Run("lanehand", "run", "edit")
	p.Run("lanehand", "task", "add", "--queue", "q", "Question")
	p.Run("lanehand", "task", "wait", "T1")
	busy := harness.Call(t, api, ext.SessionNew, ext.NewSession{Mode: ext.ModePlan}).ID
	harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: busy, Text: "Hang"})
	harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: busy, Text: long})
	harness.Call(t, api, ext.ReviewComment, ext.NewComment{ID: "S1", Text: long[:1000]})
	refused := func(limit, method string, params any) {
		t.Helper()
		if err := api.Call(context.Background(), method, params, new(wire.Raw)); err == nil || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: got %.200v, want a refusal that names %s", method, err, limit)
		}
	}
	refused("1 MiB", ext.TaskAdd.Name, ext.NewTask{Prompt: long})
	refused("1 MiB", ext.TaskSave.Name, ext.TaskText{Text: long})
	refused("1 MiB", ext.GoalSave.Name, ext.GoalChanges{Title: "Goal", Description: &long})
	refused("1 MiB", ext.TaskDo.Name, ext.TaskCommand{Action: ext.DoMessage, IDs: []string{"T1"}, Text: long})
	refused("1 MiB", ext.QuestionAnswer.Name, ext.Answer{ID: "Q1", Reply: ext.ReplyText, Text: long})
	refused("1 MiB", ext.ReviewComment.Name, ext.NewComment{ID: "S1", Text: long[1000:]})
	refused("1 MiB", ext.ReviewFinish.Name, ext.Finish{ID: "S1", Feedback: long})
	refused("1 MiB", ext.ReviewFinish.Name, ext.Finish{ID: "S1", Message: long})
	refused("8 MiB", ext.SessionPrompt.Name, ext.Prompt{Session: "S1", Text: "See", Attachments: []ext.Attachment{{Path: "a.txt", Text: strings.Repeat(long, 8)}}})
	refused("8 MiB", ext.SessionPrompt.Name, ext.Prompt{Session: busy, Text: strings.Repeat(long, 7)})
	refused("128 MiB", ext.TaskAdd.Name, wire.Raw(`"`+strings.Repeat(long, 128)+`"`))
	refused("up to 40", ext.QueueSave.Name, ext.QueueChanges{ID: long[:41]})
	wantIn(t, p.Run("lanehand", "run", "Report"), "over the limit of 1 MiB")
	wantIn(t, p.Run("lanehand", "run", "Plugin"), "more bytes left out")

	// A file that outgrows its review is left out of it, unread.
	harness.Must(t, os.Truncate(filepath.Join(p.Dir, "grows.txt"), 1<<30))
	wantIn(t, p.Run("lanehand", "review", "show", "S1"), "grows.txt", "1024 MiB; the limit is 32")
	p.Run("lanehand", "review", "reject", "S1")
	if _, err := os.Stat(filepath.Join(p.Dir, "grows.txt")); err != nil || p.Read("a.txt") != "a\n" {
		t.Errorf("after rejecting all, a.txt holds %q, and the large file: %v", p.Read("a.txt"), err)
	}
	refused("32 MiB", ext.ActionRun.Name, harness.Object{"name": ext.ActionExplain, "path": filepath.Join(p.Dir, "grows.txt")})
}

func TestAnAgentCannotBuryTheUser(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "", map[string]string{"a.txt": "a\n"})
	p.Attach()
	agent := p.Greet(ext.Greeting{Kind: ext.ClientAgent, Dir: p.Dir, Env: p.Env})
	for i := range 500 {
		harness.Call(t, agent, ext.TaskFile, ext.AgentNote{Text: fmt.Sprint("Problem ", i)})
	}
	if _, err := ext.TaskFile.Call(t.Context(), agent, ext.AgentNote{Text: "One more"}); err == nil || !strings.Contains(err.Error(), "500 drafts") {
		t.Errorf("a further draft gives %v", err)
	}
	for i := range 1000 {
		harness.Call(t, agent, ext.FindingAdd, ext.Finding{Path: "a.txt", Line: 1, Message: fmt.Sprint("Finding ", i)})
	}
	if _, err := ext.FindingAdd.Call(t.Context(), agent, ext.Finding{Path: "a.txt", Line: 1, Message: "One more"}); err == nil || !strings.Contains(err.Error(), "1000 findings") {
		t.Errorf("a further finding gives %v", err)
	}
}

func TestAnOversizedServerIsRefused(t *testing.T) {
	t.Parallel()
	offering := func(tools, size int) string {
		server := sdk.NewServer(&sdk.Implementation{Name: "large"}, nil)
		for i := range tools {
			server.AddTool(&sdk.Tool{Name: fmt.Sprint("t", i), InputSchema: harness.Object{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.Repeat("x", size)}}}, nil
			})
		}
		return serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	}
	p := harness.NewProject(t, "on\nmcp wordy_t0\n", nil)
	p.AddSettings("[permissions]\ntools = ['wordy_*']\n[mcp]\nmany = { url = %q }\nwordy = { url = %q }\n", offering(1001, 0), offering(1, 65<<20))
	wantIn(t, groupOf(t, harness.Call(t, p.Attach(), ext.ToolList, ext.ToolsRef{Wait: true}), "many").Detail, "more than 1000 tools")
	out := p.Run("lanehand", "run", "go")
	wantIn(t, out[:min(len(out), 1000)], "exceeded 67108864 bytes")
}

func TestLongCodeAndOutputAreCutWithAMark(t *testing.T) {
	t.Parallel()
	long := "first\n" + strings.Repeat("é, é\n", 30_000) + "last\n"
	p := harness.NewProject(t, "on Copy\nrun cp long.txt copy.txt\non\nsay-prompt\n", map[string]string{"long.txt": long})
	p.AddSettings("[testing]\ncommand = ['sh', '-c', 'cat long.txt; exit 1']\nregimen = 'none'\n")
	api := p.Attach()
	wantCut := func(text string, limit int, parts ...string) {
		t.Helper()
		if len(text) < limit-10 || len(text) > limit+2000 || strings.ContainsRune(text, utf8.RuneError) {
			t.Errorf("got %d bytes for a limit of %d, ending in %q", len(text), limit, text[max(0, len(text)-200):])
		}
		wantIn(t, text, parts...)
	}

	p.Run("lanehand", "run", "Copy")
	p.Run("lanehand", "review", "comment", "S1", "H1", "-m", "Why?")
	sent := harness.Call(t, api, ext.ReviewFinish, ext.Finish{ID: "S1"}).Sent
	harness.Call(t, api, ext.SessionWait, *sent)
	entries := harness.Call(t, api, ext.SessionEntries, ext.EntryRange{Session: "S1"}).Entries
	wantCut(entries[len(entries)-1].Text, 16<<10, "+first", "[...]", "Why?")

	wantCut(p.Run("lanehand", "action", "explain", "long.txt"), 48<<10, "first", "too long to quote")

	out, _ := proc.Output(t.Context(), p.Cmd("lanehand", "test", "--json"))
	wantCut(gjson.GetBytes(out, "tests.0.failure.output").Str, 64<<10, "[...]", "last")
}

func TestALandedTasksCommitsGoAfterAWeek(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nrun echo more >> a.txt\nmcp task_report {\"summary\": \"Done.\"}\n", map[string]string{"a.txt": "a\n"})
	for _, id := range []string{"T1", "T2"} {
		p.Run("lanehand", "task", "add", "--queue", "q", "Add a line")
		p.Run("lanehand", "task", "wait", id)
		p.Run("lanehand", "task", "commit", id)
	}
	p.Run("lanehand", "daemon", "stop")
	pinned := func(id string) bool { return p.Run("git", "for-each-ref", "refs/lanehand/tasks/"+id) != "" }
	if !pinned("T1") {
		t.Fatal("T1 lost its commit at once")
	}

	db, err := store.Open(filepath.Join(p.Dir, ".git/lanehand/state.db"), upgrade.All...)
	harness.Must(t, err)
	tasks := store.Table[task.Task]("task")
	old, err := tasks.Get(db, "T1")
	harness.Must(t, err)
	old.Result.Finished -= (8 * 24 * time.Hour).Milliseconds()
	harness.Must(t, db.Update(t.Context(), "age", func(tx *store.Tx) error { return tasks.Put(tx, "T1", old) }))
	harness.Must(t, db.Close())

	p.Attach()
	harness.Until(t, "T1's commit to go", func() bool { return !pinned("T1") })
	if !pinned("T2") {
		t.Error("T2 lost its commit too")
	}
}
