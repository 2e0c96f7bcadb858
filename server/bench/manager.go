package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

const (
	planTasks  = 50
	planFiles  = 40
	planQueues = 4
)

// planned is a task of the seeded plan. It takes its time, and rewrites the one line of each of its files.
type planned struct {
	prompt string
	files  []string
	after  []string
	takes  time.Duration
}

func seededPlan() (plan []planned, lowerBound time.Duration) {
	random, ends := rand.New(rand.NewPCG(2027, 1)), map[string]time.Duration{}
	var total time.Duration
	for i := range planTasks {
		t := planned{takes: time.Duration(2000+random.IntN(4000)) * time.Millisecond}
		for _, file := range random.Perm(planFiles)[:1+random.IntN(2)] {
			t.files = append(t.files, fmt.Sprintf("part%d.txt", file))
		}
		var start time.Duration
		for range random.IntN(3) {
			if id := fmt.Sprint("T", 1+random.IntN(i+1)); ends[id] > 0 {
				t.after, start = append(t.after, id), max(start, ends[id])
			}
		}
		t.prompt = fmt.Sprintf("Handle an empty answer from the server on page %d\n\nShow a clear message in place of the blank page, and keep what the user has typed.", i+1)
		ends[fmt.Sprint("T", i+1)], total = start+t.takes, total+t.takes
		plan, lowerBound = append(plan, t), max(lowerBound, start+t.takes)
	}
	return plan, max(lowerBound, total/planQueues)
}

// planScript has the scripted agent do each task, resolve any conflict, and size tasks up rightly. It logs its prompts.
func planScript(plan []planned) string {
	var script strings.Builder
	var sizes []ext.Proposal
	for i, t := range plan {
		sizes = append(sizes, ext.Proposal{Do: "size", Task: fmt.Sprint("T", i+1), Files: t.files, Reason: "read the code"})
	}
	proposals, _ := ext.Marshal(ext.Proposals{Changes: sizes})
	fmt.Fprintf(&script, "on Size up\nrun printf %%s \"$LANEHAND_PROMPT\" >> $HOME/manager\nmcp manager_propose %s\n", proposals)
	const report = "mcp task_report {\"summary\": \"Handled it.\"}\n"
	script.WriteString("on conflicts with it\nrun echo >> $HOME/conflicts; for f in $(grep -l '^<<<<' part*); do echo \"merged $$\" > $f; done\n" + report)
	for i, t := range plan {
		fmt.Fprintf(&script, "on unattended, on task T%d.\n", i+1)
		fmt.Fprintf(&script, "run printf %%s \"$LANEHAND_PROMPT\" >> $HOME/workers; sleep %.3f; for f in %s; do echo %d > $f; done\n%s", t.takes.Seconds(), strings.Join(t.files, " "), i+1, report)
	}
	return script.String()
}

// planRun is how a plan went.
type planRun struct {
	took                      time.Duration
	conflicts, calls          int
	managerBytes, workerBytes int
}

// runPlan lands each task as it ends, and sends each conflict back to its agent. shape says how a task is handed in.
func runPlan(b *bench, plan []planned, shape func(i int, task *ext.NewTask)) planRun {
	files := map[string]string{"../home/manager": "", "../home/workers": "", "../home/conflicts": ""}
	for i := range planFiles {
		files[fmt.Sprintf("part%d.txt", i)] = "start\n"
	}
	p := harness.NewProject(b, planScript(plan), files)
	p.AddSettings("[commit]\nmode = 'after-task'\n[sandbox]\nenabled = false\n")
	api := p.Attach()
	harness.Call(b, api, ext.GoalSave, ext.GoalChanges{Title: "Plan", Later: new(true)})
	for i, t := range plan {
		want := ext.NewTask{Prompt: t.prompt, After: t.after, Goal: "Plan"}
		shape(i, &want)
		harness.Call(b, api, ext.TaskAdd, want)
	}
	start := time.Now()
	harness.Call(b, api, ext.GoalSave, ext.GoalChanges{ID: "Plan", Later: new(false)})
	harness.Call(b, api, ext.ManagerSwitch, ext.Switch{On: true})
	for deadline := start.Add(10 * time.Minute); harness.Call(b, api, ext.BoardGet, ext.None{}).Counts[ext.SectionHistory] < len(plan); time.Sleep(50 * time.Millisecond) {
		for _, q := range harness.Call(b, api, ext.QuestionList, ext.None{}) {
			_, _ = ext.QuestionAnswer.Call(context.Background(), api, ext.Answer{ID: q.ID, Reply: ext.ReplyAllow})
		}
		if time.Now().After(deadline) {
			b.Fatalf("the plan has stalled:\n%s", p.Run("lanehand", "task", "list"))
		}
	}
	return planRun{
		took: time.Since(start), conflicts: len(p.Read("../home/conflicts")), calls: harness.Call(b, api, ext.GetReport, ext.None{}).ManagerCalls,
		managerBytes: len(p.Read("../home/manager")), workerBytes: len(p.Read("../home/workers")),
	}
}

// benchManager runs one seeded plan three ways.
func benchManager(b *bench) {
	plan, bound := seededPlan()
	declared := runPlan(b, plan, func(i int, task *ext.NewTask) { task.Ready, task.Files = true, plan[i].files })
	b.report("calls of the Manager's agent when tasks declare their files", fmt.Sprint(declared.calls), "none", declared.calls == 0)
	ratio := float64(declared.took) / float64(bound)
	b.report(fmt.Sprintf("total time, against a lower bound of %.1f s", bound.Seconds()), fmt.Sprintf("%.1f s (%.2fx)", declared.took.Seconds(), ratio), "within 1.25x", ratio <= 1.25)

	bare := runPlan(b, plan, func(_ int, task *ext.NewTask) { task.Ready = true })
	share := float64(bare.managerBytes) / float64(bare.managerBytes+bare.workerBytes)
	b.report(fmt.Sprintf("its share of prompt bytes when none do (%d calls)", bare.calls), fmt.Sprintf("%.1f%%", 100*share), "at most 10%", share <= 0.1)

	inTurn := runPlan(b, plan, func(i int, task *ext.NewTask) { task.Queue = fmt.Sprint("q", i%planQueues) })
	b.note("round-robin placement: conflicts, and total time",
		fmt.Sprintf("%d, %.1f s", inTurn.conflicts, inTurn.took.Seconds()))
	b.report("the Manager: conflicts", fmt.Sprint(declared.conflicts), "at most half as many", 2*declared.conflicts <= inTurn.conflicts)
}
