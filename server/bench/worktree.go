package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchWorktree times from queueing a task to its agent's first command, on a branch that has moved since the last task.
func benchWorktree(b *bench) {
	files := map[string]string{}
	for i := range 50_000 {
		files[fmt.Sprintf("src/%d/%d/file%d.txt", i%50, i%1000, i)] = strings.Repeat(fmt.Sprintln("line of file", i), 40)
	}
	p := harness.NewProject(b, "on\nrun date +%s%N > time.txt\nmcp task_report {\"summary\": \"Done.\"}\n", files)
	p.AddSettings("[commit]\nmode = 'generated'\n[testing]\nregimen = 'none'\n")
	plain := 0
	theirs := measure(3, func() {
		plain++
		p.Run("git", "worktree", "add", "-q", "--detach", filepath.Join(p.Work, "plain", strconv.Itoa(plain)))
	}).median()

	api := p.Attach()
	var ours timings
	for round := range 8 {
		p.Write("src/0/0/file0.txt", strconv.Itoa(round))
		p.Run("git", "commit", "-qam", "Move the branch")
		start := time.Now()
		task := harness.Call(b, api, ext.TaskAdd, ext.NewTask{Prompt: "Note the time", Queue: "q"})
		harness.Call(b, api, ext.TaskWait, ext.TaskRefs{IDs: []string{task.ID}})
		harness.Call(b, api, ext.TaskCommit, ext.TaskRef{ID: task.ID})
		noted, err := strconv.ParseInt(strings.TrimSpace(p.Read("time.txt")), 10, 64)
		harness.Must(b, err)
		ours = append(ours, time.Unix(0, noted).Sub(start))
	}
	next := ours[1:].median()
	b.report("50,000 files: git worktree add", ms(theirs), "", true)
	b.report("50,000 files: a queue's first task, to its agent's first command", ms(ours[0]), "", true)
	b.report("50,000 files: its next task, likewise", fmt.Sprintf("%s (%.1fx)", ms(next), float64(theirs)/float64(next)), "at least 10x as fast", 10*next <= theirs)
}
