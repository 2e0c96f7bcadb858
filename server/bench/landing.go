package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchLanding compares the cost of landing a short stack and a long one, and reads while a large task lands.
func benchLanding(b *bench) {
	short, long := landStack(b, 4), landStack(b, 40)
	ratio := float64(long) / float64(short)
	b.note("task commit QUEUE, 4 stacked tasks: processor time", ms(short))
	b.report("the same, 40 tasks", fmt.Sprintf("%s (%.1fx)", ms(long), ratio), "at most 12x", ratio <= 12)

	p, api := taskProject(b, "on Many\nrun seq 5000 | split -a 4 -l 1\n"+reportDone+"on\nrun date > b.txt\n"+reportDone)
	large, other := runTasks(b, api, "Many", "q")[0], runTasks(b, api, "One", "r")[0]
	second := p.Attach()
	landed := make(chan error, 1)
	go func() {
		_, err := ext.TaskCommit.Call(context.Background(), second, ext.TaskRef{ID: large})
		landed <- err
	}()
	var board, review timings
	for ; len(landed) == 0; time.Sleep(10 * time.Millisecond) {
		board = append(board, once(func() { harness.Call(b, api, ext.BoardGet, ext.None{}) }))
		review = append(review, once(func() { harness.Call(b, api, ext.ReviewShow, ext.ReviewQuery{ID: other}) }))
	}
	harness.Must(b, <-landed)
	wantCommits(b, p, 1)
	b.note("while 5,000 files land: the slowest read of the board", ms(slices.Max(board)))
	b.note("while 5,000 files land: the slowest read of another review", ms(slices.Max(review)))
}

func landStack(b *bench, tasks int) time.Duration {
	p, api := taskProject(b, "on\nrun date > $(ls | wc -l).txt\n"+reportDone)
	runTasks(b, api, "Add a file", slices.Repeat([]string{"q"}, tasks)...)
	before := settledTime(b, api.Info.PID)
	p.Run("lanehand", "task", "commit", "q")
	wantCommits(b, p, int64(tasks))
	return settledTime(b, api.Info.PID) - before
}

// settledTime waits for work in the background to end, and returns familyTime.
func settledTime(b *bench, pid int) (used time.Duration) {
	for last := time.Duration(-1); used != last; used = familyTime(b, strconv.Itoa(pid)) {
		last = used
		time.Sleep(2 * time.Second)
	}
	return used
}

// familyTime is the processor time of a process and all its descendants, living or ended, to a hundredth of a second.
func familyTime(b *bench, pid string) (total time.Duration) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, fields, alive := strings.Cut(string(stat), ") ")
	if !alive {
		return 0
	}
	for _, ticks := range strings.Fields(fields)[11:15] { // utime, stime, cutime and cstime
		total += time.Duration(number(b, ticks)) * 10 * time.Millisecond
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%s/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += familyTime(b, child)
		}
	}
	return total
}
