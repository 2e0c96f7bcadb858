package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

func benchWorkers(b *bench) {
	benchWorkerStart(b)
	benchWorkerTraffic(b)
	benchManyWorkers(b)
}

// withSSH gives a project a real sshd, whose user has the same scripted agent.
func withSSH(b *bench, p *harness.Project) {
	env, err := harness.Home(filepath.Join(p.Work, "far"))
	harness.Must(b, err)
	p.Write("../far/agent.script", p.Read("../agent.script"))
	p.StartSSHD(env)
}

func finish(b *bench, api ext.Client, queue string) ext.Task {
	added := harness.Call(b, api, ext.TaskAdd, ext.NewTask{Prompt: "Do it", Queue: queue})
	ended := harness.Call(b, api, ext.TaskWait, ext.TaskRefs{IDs: []string{added.ID}})[0]
	if ended.State != ext.TaskReview {
		b.Fatalf("%s is %s: %s", ended.ID, ended.State, ended.Detail)
	}
	return ended
}

// benchWorkerStart times from adding a task to its agent's first command. Each starts from a commit that is new to the worker.
func benchWorkerStart(b *bench) {
	p := harness.NewProject(b, "on\nrun date +%s%N > time.txt\n"+reportDone, map[string]string{"a.txt": "a\n"})
	withSSH(b, p)
	p.AddSettings(plainLanding + "[workers.far]\nssh = 'far'\n")
	api := p.Attach()
	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "far", Worker: new("far")})
	start := func(queue string) time.Duration {
		added := time.Now()
		ended := finish(b, api, queue)
		harness.Call(b, api, ext.TaskCommit, ext.TaskRef{ID: ended.ID})
		return time.Unix(0, number(b, strings.TrimSpace(p.Read("time.txt")))).Sub(added)
	}
	start("local")
	b.note("the first task over SSH starts, with the binary to copy", ms(start("far")))
	var local, far timings
	for range 11 {
		local, far = append(local, start("local")), append(far, start("far"))
	}
	b.note("a local task starts", ms(local.median()))
	b.note("a task on a warm SSH worker starts", ms(far.median()))
	b.under("the difference", far.median()-local.median(), 300)
}

// benchWorkerTraffic counts all that the link carries, both ways, for a task after a commit. Each changes one line.
func benchWorkerTraffic(b *bench) {
	files := map[string]string{}
	for i := range 50_000 {
		files[fmt.Sprintf("d%d/e%d/f%d.txt", i/2500, i/50%50, i%50)] = strings.Repeat(fmt.Sprintln("line of file", i), 20)
	}
	p := harness.NewProject(b, "on\nrun echo more >> d3/e7/f9.txt\n"+reportDone, files)
	carried := filepath.Join(p.Work, "carried")
	p.AddSettings(plainLanding+"[workers.far]\ncommand = ['sh', '-c', 'tee -a \"$0\" | \"$@\" | tee -a \"$0\"', '%s']\n", carried)
	api := p.Attach()
	harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: "far", Worker: new("far")})
	size := func() int64 {
		info, err := os.Stat(carried)
		harness.Must(b, err)
		return info.Size()
	}
	harness.Call(b, api, ext.TaskCommit, ext.TaskRef{ID: finish(b, api, "far").ID})
	first := size()
	b.note("50,000 files: the first task moves", fmt.Sprintf("%d KB", first/1000))
	p.Write("d1/e1/f1.txt", p.Read("d1/e1/f1.txt")+"mine\n")
	p.Run("git", "commit", "-qam", "Add a line")
	finish(b, api, "far")
	moved := size() - first
	b.report("50,000 files: a line each way moves", fmt.Sprintf("%d KB", moved/1000), "under 100 KB", moved < 100_000)
}

// benchManyWorkers has 64 agents wait in the middle of a turn, each after 200 lines.
func benchManyWorkers(b *bench) {
	const workers, queues = 8, 64
	p := harness.NewProject(b, "on\nburst 200\nhang\n", map[string]string{"a.txt": "a\n"})
	withSSH(b, p)
	p.AddSettings(plainLanding)
	for i := range workers {
		p.AddSettings("[workers.w%d]\nssh = 'far'\nprogram = 'lanehand'\n", i)
	}
	api := p.Attach()
	status := func() time.Duration { return measure(21, func() { p.Run("lanehand", "status") }).median() }
	statusBefore, before := status(), harness.Resident(api.Info.PID)
	var ids []string
	for i := range queues {
		queue := fmt.Sprint("q", i)
		harness.Call(b, api, ext.QueueSave, ext.QueueChanges{ID: queue, Worker: new(fmt.Sprint("w", i%workers))})
		ids = append(ids, harness.Call(b, api, ext.TaskAdd, ext.NewTask{Prompt: "Do it", Queue: queue}).ID)
	}
	for _, id := range ids {
		harness.Until(b, "the lines of "+id, func() bool {
			session := harness.Call(b, api, ext.TaskGet, ext.TaskRef{ID: id}).Session
			if session == "" {
				return false
			}
			last := harness.Call(b, api, ext.SessionEntries, ext.EntryRange{Session: session, Limit: 1}).Entries
			return len(last) > 0 && strings.Contains(last[0].Text, "199\n200")
		})
	}
	resident, links := harness.Resident(api.Info.PID), int64(0)
	for _, pid := range proc.Descendants(api.Info.PID) {
		if harness.Program(pid) == "ssh" {
			links += harness.Resident(pid)
		}
	}
	b.note("lanehand status with no queue", ms(statusBefore))
	b.note("the daemon with no queue", fmt.Sprintf("%d MB", before>>20))
	b.report("64 running queues on 8 workers: the daemon", fmt.Sprintf("%d MB", resident>>20), "under 200 MB", resident < 200<<20)
	b.note("64 running queues on 8 workers: its ssh processes", fmt.Sprintf("%d MB", links>>20))
	b.under("64 running queues on 8 workers: lanehand status", status(), 50)
}
