package main

import (
	"fmt"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/edge/daemon"
)

// benchTasks times the hand-over from one task to the next, and a large board.
func benchTasks(b *bench) {
	const chain = 15
	const noteTime = "run date +%s%N >> times.txt\n"
	p := harness.NewProject(b, "on\n"+noteTime+reportDone+noteTime, map[string]string{"a.txt": "a\n"})
	api := p.Attach()
	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "q", Paused: new(true)})
	var last ext.Task
	for range chain {
		last = harness.Call(b, api, ext.TaskAdd, ext.NewTask{Prompt: "Note the time", Queue: "q"})
	}
	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "q", Paused: new(false)})
	harness.Call(b, api, ext.TaskWait, ext.TaskRefs{IDs: []string{last.ID}})
	// Tasks stack, so the last one's file has the start and the end of each.
	times := strings.Fields(readFile(b, harness.Call(b, api, ext.TaskOpen, ext.TaskRef{ID: last.ID}).Dir, "times.txt"))
	if len(times) != 2*chain {
		b.Fatalf("%d times were noted by %d tasks", len(times), chain)
	}
	var gaps timings
	for i := 1; i+1 < len(times); i += 2 {
		gaps = append(gaps, time.Duration(number(b, times[i+1])-number(b, times[i])))
	}
	b.under("from one task's last command to the next task's first", gaps.median(), 100)

	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "q", Paused: new(true)})
	var finished []string
	for i := chain; i < 10_000; i++ {
		want := ext.NewTask{Prompt: fmt.Sprintf("Handle case %d of the parser\n\n%s", i, strings.Repeat("More about it. ", 20)), Goal: fmt.Sprint("Goal ", i%100)}
		if i%3 == 0 {
			want.Queue = "q"
		}
		if added := harness.Call(b, api, ext.TaskAdd, want); i%3 == 1 {
			finished = append(finished, added.ID)
		}
	}
	harness.Call(b, api, ext.TaskDo, ext.TaskCommand{Action: ext.DoDismiss, IDs: finished})
	limit := func(what string, work func()) { b.under("10,000 tasks: "+what, measure(11, work).median(), 50) }
	for _, command := range []string{"task list", "task list --json", "task show T5000", "task add One more", "history case 99", "goal list", "queue list"} {
		limit("lanehand "+command, func() { p.Run(append([]string{"lanehand"}, strings.Fields(command)...)...) })
	}
	b.under("10,000 tasks: lanehand status", measure(11, func() { p.Run("lanehand", "status") }).median(), 30)
	editor := p.Editor()
	limit("the board and 500 tasks of a queue, over LSP", func() {
		harness.Call(b, editor, ext.BoardGet, ext.None{})
		harness.Call(b, editor, ext.TaskList, ext.TaskQuery{Section: ext.SectionExecute, Queue: "q", Limit: 500})
	})
}

const (
	// reportDone is the line of a script that ends a task.
	reportDone = "mcp task_report {\"summary\": \"Done.\"}\n"
	// plainLanding leaves agents and tests out of a landing, and lets a long stack await it.
	plainLanding = "[commit]\nmode = 'generated'\n[testing]\nregimen = 'none'\n[tasks]\nmax_in_review = 100\n"
)

func taskProject(b *bench, script string) (*harness.Project, *daemon.Connection) {
	p := harness.NewProject(b, script, map[string]string{"a.txt": "a\n"})
	p.AddSettings(plainLanding)
	return p, p.Attach()
}

// runTasks adds a task for each entry of queues, and waits for them all.
func runTasks(b *bench, api ext.Client, prompt string, queues ...string) (ids []string) {
	for _, queue := range queues {
		ids = append(ids, harness.Call(b, api, ext.TaskAdd, ext.NewTask{Prompt: prompt, Queue: queue}).ID)
	}
	harness.Call(b, api, ext.TaskWait, ext.TaskRefs{IDs: ids})
	return ids
}

func wantCommits(b *bench, p *harness.Project, want int64) {
	if landed := number(b, p.Run("git", "rev-list", "--count", "HEAD")) - 1; landed != want {
		b.Fatalf("%d commits have landed, not %d", landed, want)
	}
}
