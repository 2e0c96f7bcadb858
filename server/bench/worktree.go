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
	p := harness.NewProject(b, "on\nrun date +%s%N > time.txt\n"+reportDone, files)
	p.AddSettings(plainLanding)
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
		harness.Call(b, api, ext.TaskCommit, ext.TaskRef{ID: runTasks(b, api, "Note the time", "q")[0]})
		ours = append(ours, time.Unix(0, number(b, p.Read("time.txt"))).Sub(start))
	}
	next := ours[1:].median()
	b.note("50,000 files: git worktree add", ms(theirs))
	b.note("50,000 files: a queue's first task, to its agent's first command", ms(ours[0]))
	b.report("50,000 files: its next task, likewise", fmt.Sprintf("%s (%.1fx)", ms(next), float64(theirs)/float64(next)), "at least 10x as fast", 10*next <= theirs)
}
