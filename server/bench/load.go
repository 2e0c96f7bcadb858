package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchStreams has 32 sessions stream to an editor at once, and then leaves the daemon idle.
func benchStreams(b *bench) {
	const sessions, rest = 32, 20 * time.Second
	round := "think Looking.\nread a.txt\nburst 200\nrun sleep 0.05\n"
	p := harness.NewProject(b, "on\nrun mktemp -p ../started\nwait ../go\n"+strings.Repeat(round, 100), map[string]string{"a.txt": strings.Repeat("text\n", 400)})
	started := filepath.Join(p.Work, "started")
	p.AddSettings("[sandbox]\nwritable = [%q]\n", started)
	harness.Must(b, os.Mkdir(started, 0o755))
	editor := p.Editor()
	pid := harness.Call(b, editor, ext.DaemonStatus, ext.None{}).PID
	var turns []ext.Accepted
	for range sessions {
		id := harness.Call(b, editor, ext.SessionNew, ext.NewSession{Mode: ext.ModePlan}).ID
		turns = append(turns, harness.Call(b, editor, ext.SessionPrompt, ext.Prompt{Session: id, Text: "Stream"}))
	}
	harness.Until(b, "all to start", func() bool {
		all, _ := os.ReadDir(started)
		return len(all) == sessions
	})
	p.Write("../go", "")
	for _, turn := range turns {
		if result := harness.Call(b, editor, ext.SessionWait, turn); result.Outcome != ext.TurnDone {
			b.Fatalf("a turn did not end well: %+v", result)
		}
	}
	peak := status(b, pid, "VmHWM") >> 10
	b.report("32 streaming sessions: the daemon's peak memory", fmt.Sprint(peak, " MB"), "under 150 MB", peak < 150)

	time.Sleep(2 * time.Second)
	before := processorTime(b, pid)
	time.Sleep(rest)
	used := processorTime(b, pid) - before
	b.report("then idle for 20 s, with the editor attached: processor time", ms(used), "under 0.1%", used < rest/1000)
}

// benchEndurance lands 1,000 tasks from four queues, and compares the daemon after the first 200 and after all.
func benchEndurance(b *bench) {
	const batch, first, all = 20, 200, 1000
	p, api := taskProject(b, "on\nrun date +%N > \"$(basename \"$PWD\").txt\"\nburst 50\n"+reportDone)
	queues := slices.Repeat([]string{"q0", "q1", "q2", "q3"}, batch/4)
	land := func(count int) footprint {
		for range count / batch {
			for _, id := range runTasks(b, api, "Note the time", queues...) {
				harness.Call(b, api, ext.TaskCommit, ext.TaskRef{ID: id})
			}
		}
		time.Sleep(3 * time.Second)
		return footprintOf(b, p, harness.Call(b, api, ext.DaemonStatus, ext.None{}))
	}
	early, late := land(first), land(all-first)
	wantCommits(b, p, all)
	const when = "after 200 and 1,000 tasks: "
	flat := func(what string, before, after int64) {
		b.report(when+what, fmt.Sprint(before, " and ", after), "within a quarter", 4*after <= 5*before)
	}
	flat("resident MB", early.memory>>20, late.memory>>20)
	flat("goroutines", early.goroutines, late.goroutines)
	flat("open files", early.files, late.files)
	b.note(when+"refs of ours, which are kept for a week", fmt.Sprint(early.refs, " and ", late.refs))
	b.note(when+"MB of our files, worktrees included", fmt.Sprint(early.disk>>20, " and ", late.disk>>20))
}

// footprint is what a daemon holds.
type footprint struct{ memory, goroutines, files, refs, disk int64 }

func footprintOf(b *bench, p *harness.Project, daemon ext.DaemonInfo) footprint {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", daemon.PID))
	harness.Must(b, err)
	held := footprint{
		memory: harness.Resident(daemon.PID), goroutines: int64(daemon.Goroutines), files: int64(len(open)),
		refs: int64(strings.Count(p.Run("git", "for-each-ref", "refs/lanehand"), "\n")),
	}
	held.disk = bytesIn(b, filepath.Dir(daemon.Log)) + bytesIn(b, filepath.Join(p.Work, "home"))
	return held
}

// bytesIn adds up the lengths of all that is in a folder.
func bytesIn(b *bench, dir string) (total int64) {
	harness.Must(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		return nil
	}))
	return total
}

// status reads a number from Linux's account of a process.
func status(b *bench, pid int, field string) int64 {
	_, rest, _ := strings.Cut(readFile(b, fmt.Sprintf("/proc/%d/status", pid)), field+":")
	return number(b, rest)
}

func processorTime(b *bench, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		total += time.Duration(number(b, readFile(b, thread)))
	}
	if total == 0 {
		b.Fatalf("this kernel does not say how long a thread has run")
	}
	return total
}
