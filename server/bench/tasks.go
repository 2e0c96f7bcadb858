package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchTasks times the hand-over from one task to the next, and a large board.
func benchTasks(b *bench) {
	const chain = 15
	p := harness.NewProject(b, "on\nrun date +%s%N >> times.txt\nmcp task_report {\"summary\": \"Done.\"}\nrun date +%s%N >> times.txt\n", map[string]string{"a.txt": "a\n"})
	api := p.Attach()
	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "q", Paused: new(true)})
	var last ext.Task
	for range chain {
		last = harness.Call(b, api, ext.TaskAdd, ext.NewTask{Prompt: "Note the time", Queue: "q"})
	}
	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "q", Paused: new(false)})
	harness.Call(b, api, ext.TaskWait, ext.TaskRefs{IDs: []string{last.ID}})
	// Tasks stack, so the last one's file has the start and the end of each.
	noted, err := os.ReadFile(harness.Call(b, api, ext.TaskOpen, ext.TaskRef{ID: last.ID}).Dir + "/times.txt")
	harness.Must(b, err)
	times := strings.Fields(string(noted))
	if len(times) != 2*chain {
		b.Fatalf("%d times were noted by %d tasks", len(times), chain)
	}
	var gaps timings
	for i := 1; i+1 < len(times); i += 2 {
		end, _ := strconv.ParseInt(times[i], 10, 64)
		next, _ := strconv.ParseInt(times[i+1], 10, 64)
		gaps = append(gaps, time.Duration(next-end))
	}
	b.report("from one task's last command to the next task's first", ms(gaps.median()), "under 100 ms", gaps.median() < 100*time.Millisecond)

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
	limit := func(what string, work func()) {
		took := measure(11, work).median()
		b.report("10,000 tasks: "+what, ms(took), "under 50 ms", took < 50*time.Millisecond)
	}
	for _, command := range []string{"task list", "task list --json", "task show T5000", "task add One more", "history case 99", "goal list", "queue list"} {
		limit("lanehand "+command, func() { p.Run(append([]string{"lanehand"}, strings.Fields(command)...)...) })
	}
	editor := p.Editor()
	limit("the board and 500 tasks of a queue, over LSP", func() {
		harness.Call(b, editor, ext.BoardGet, ext.None{})
		harness.Call(b, editor, ext.TaskList, ext.TaskQuery{Section: ext.SectionExecute, Queue: "q", Limit: 500})
	})
}
